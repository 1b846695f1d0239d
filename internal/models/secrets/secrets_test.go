package secrets

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
)

type fakeKeyring struct {
	values map[string]string
	locked bool
	hang   chan struct{}
	// changed, if not nil, is called after each change of a value.
	changed func()
}

func (k *fakeKeyring) ready() error {
	if k.hang != nil {
		<-k.hang
	}
	if k.locked {
		return errors.New("locked")
	}
	return nil
}

func (k *fakeKeyring) Set(service, ref, value string) error {
	err := k.ready()
	if err == nil {
		k.values[service+ref] = value
	}
	if k.changed != nil {
		k.changed()
	}
	return err
}

func (k *fakeKeyring) Get(service, ref string) (string, error) {
	return k.values[service+ref], k.ready()
}

func (k *fakeKeyring) Delete(service, ref string) error {
	delete(k.values, service+ref)
	return nil
}

func set(t *testing.T, s *Store, value, wantBackend string) {
	t.Helper()
	if backend, err := s.Set("ref", value); err != nil || backend != wantBackend {
		t.Fatalf("Set went to %q, %v; want %q", backend, err, wantBackend)
	}
}

func want(t *testing.T, s *Store, value string) {
	t.Helper()
	if got, err := s.Get("ref"); err != nil || got != value {
		t.Fatalf("Get gave %q, %v; want %q", got, err, value)
	}
}

func TestFile(t *testing.T) {
	dir := t.TempDir()
	set(t, New(dir, nil), "sk-1", InFile)
	s := New(dir, nil)
	want(t, s, "sk-1")
	if info, _ := os.Stat(s.path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode is %v", info.Mode())
	}
	if _, err := s.Set("ref", strings.Repeat("x", MaxValue+1)); err == nil {
		t.Error("a secret over the limit was stored")
	}
	if err := s.Delete("ref"); err != nil {
		t.Fatal(err)
	}
	want(t, New(dir, nil), "")
}

func TestKeyring(t *testing.T) {
	dir, keyring := t.TempDir(), &fakeKeyring{values: map[string]string{}}
	set(t, New(dir, keyring), "sk-1", InKeyring)
	if file, _ := os.ReadFile(filepath.Join(dir, FileName)); strings.Contains(string(file), "sk-1") {
		t.Errorf("the key is in the file too: %s", file)
	}

	keyring.locked = true
	s := New(dir, keyring)
	if backend, err := s.Backend("ref"); backend != InKeyring || err != nil {
		t.Errorf("Backend needs the keyring: %q, %v", backend, err)
	}
	if _, err := s.Get("ref"); err == nil || !strings.Contains(err.Error(), "unlock") {
		t.Errorf("a locked keyring gave %v", err)
	}
	keyring.locked = false
	want(t, s, "sk-1")

	copied := filepath.Join(t.TempDir(), "copy")
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	other := New(copied, keyring)
	want(t, other, "sk-1")
	set(t, other, "sk-2", InKeyring)
	if err := other.Delete("ref"); err != nil {
		t.Fatal(err)
	}
	want(t, New(dir, keyring), "sk-1")
	if err := s.Delete("ref"); err != nil || len(keyring.values) != 0 {
		t.Errorf("Delete gave %v and left %v", err, keyring.values)
	}
}

func TestKeyringThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keyring := &fakeKeyring{locked: true, hang: make(chan struct{})}
		defer close(keyring.hang)
		s := New(t.TempDir(), keyring)
		set(t, s, "sk-1", InFile)
		want(t, s, "sk-1")
	})
}

func TestDamagedFileIsNotOverwritten(t *testing.T) {
	s := New(t.TempDir(), nil)
	if err := os.WriteFile(s.path, []byte(`{"ref":{"value":"sk-1`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Set("other", "x"); err == nil || !strings.Contains(err.Error(), "damaged") || strings.Contains(err.Error(), "sk-1") {
		t.Errorf("Set gave %v", err)
	}
}

// A caller that hears of a failure puts back the old address, to which the new key must never go.
func TestAKeyThatReplacedAnotherInTheKeyringIsNotReportedAsRefused(t *testing.T) {
	s := New(t.TempDir(), &fakeKeyring{values: map[string]string{}})
	set(t, s, "sk-1", InKeyring)
	s.path = filepath.Join(s.path, "unwritable")
	set(t, s, "sk-2", InKeyring)
	want(t, s, "sk-2")
}

func TestNoKillPairsAKeyWithAnotherServer(t *testing.T) {
	dir, keyring := t.TempDir(), &fakeKeyring{values: map[string]string{}}
	s := New(dir, keyring)
	sent := func(want string) {
		t.Helper()
		for _, s := range []*Store{s, New(dir, keyring)} { // as it runs on, and after a kill
			toA, errA := s.GetFor("ref", "a")
			toB, errB := s.GetFor("ref", "b")
			if got := toA + "," + toB; got != want || errA != nil || errB != nil {
				t.Errorf("the servers get %q (%v, %v), want %q", got, errA, errB, want)
			}
		}
	}
	set(t, s, "sk-a", InKeyring)
	if err := errors.Join(s.Bind("ref", "a"), s.Bind("ref", "b")); err != nil {
		t.Fatal(err)
	}
	sent("sk-a,")
	keyring.changed = func() { sent(",") }
	if _, err := s.SetFor("ref", "sk-b", "b"); err != nil {
		t.Fatal(err)
	}
	sent(",sk-b")
}
