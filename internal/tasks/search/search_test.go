package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fixture is a store with an index that moves only when it is told to.
type fixture struct {
	testing.TB
	store *storage.Store
	index *Index
}

func newFixture(t testing.TB, sizes sizes) *fixture {
	store, err := storage.Open(t.TempDir(), storage.Options{})
	check(t, err)
	f := &fixture{t, store, newIndex(store, hclog.NewNullLogger(), sizes)}
	t.Cleanup(func() { check(t, f.index.Close()); check(t, store.Close()) })
	return f
}

func tinySizes() sizes { return sizes{tiers: []int64{12000, 3000, 800}, spans: 3} }

func (f *fixture) restart() {
	check(f, f.index.Close())
	f.index = newIndex(f.store, f.index.log, f.index.sizes)
}

func (f *fixture) create(id string, messages ...contract.Message) {
	f.Helper()
	_, err := storage.Write(f.store, func(tx *storage.Tx) (contract.Session, error) {
		return tx.CreateSession(contract.Session{ID: id, Title: "T-" + id, CreatedAt: 5}, messages...)
	})
	check(f, err)
}

func (f *fixture) query(text string, limit int) []contract.Hit {
	f.Helper()
	result, err := f.index.Query(f.Context(), contract.SearchParams{Query: text, Limit: &limit})
	check(f, err)
	return result.Hits
}

func (f *fixture) files() []string {
	files, err := filepath.Glob(filepath.Join(f.index.dir, "*"))
	check(f, err)
	return files
}

func said(id, content string, at contract.Time) contract.Message {
	return contract.Message{ID: id, Role: contract.RoleUser, Content: content, CreatedAt: at.String()}
}

// many returns n messages that say content, each newer than the one before.
func many(n int, content string) (messages []contract.Message) {
	for i := range n {
		messages = append(messages, said(fmt.Sprint("m", i), content, contract.Time(i)))
	}
	return messages
}

func plainFold(s string) string { return strings.ToLower(strings.ToUpper(s)) }

// plainScan is the definition of search, without snippets.
func (f *fixture) plainScan(text string, limit int) (hits []contract.Hit) {
	needle := plainFold(strings.TrimSpace(text))
	check(f, f.store.View(func(tx *storage.Tx) error {
		found, err := tx.List(contract.ListParams{})
		check(f, err)
		list, err := found.Decoded()
		for _, s := range list.Sessions {
			messages, err := tx.Transcript(s.ID)
			check(f, err)
			for i, m := range messages {
				if needle != "" && m.Role != contract.RoleTool && strings.Contains(plainFold(m.Content), needle) {
					hit := contract.Hit{SessionID: s.ID, SessionTitle: s.Title, MessageID: m.ID, Role: m.Role, MessageIndex: i}
					check(f, hit.CreatedAt.UnmarshalText([]byte(m.CreatedAt)))
					hits = append(hits, hit)
				}
			}
		}
		return err
	}))
	slices.SortFunc(hits, func(a, b contract.Hit) int { return int(b.CreatedAt - a.CreatedAt) })
	return hits[:min(len(hits), limit)]
}

// A player makes random changes to a fixture.
type player struct {
	*fixture
	*rand.Rand
}

func (p player) text(length int) string {
	alphabet := []rune("aabbAB c.%éÉſK中文ȺΣς😀")
	text := make([]rune, length)
	for i := range text {
		text[i] = alphabet[p.IntN(len(alphabet))]
	}
	return string(text)
}

func (p player) messages(most int) []contract.Message {
	messages := make([]contract.Message, p.IntN(most+1))
	for i := range messages {
		messages[i] = said(fmt.Sprint(p.Uint64()), p.text(p.IntN(1<<p.IntN(9))), contract.Time(p.Int64N(1<<42)))
		messages[i].Role = []contract.Role{"user", "assistant", "tool", "other"}[p.IntN(4)]
	}
	return messages
}

func (p player) write(tx *storage.Tx) error {
	id := fmt.Sprint("s", p.IntN(6))
	messages, err := tx.Transcript(id)
	switch n := p.IntN(12); {
	case err != nil:
		_, err = tx.CreateSession(contract.Session{ID: id}, p.messages(20)...)
	case n == 0:
		_, err = tx.DeleteSession(id)
	case n == 1:
		_, err = tx.Replace(id, p.messages(20))
	case n == 2:
		_, err = tx.Cut(id, p.IntN(len(messages)+1), p.messages(2)...)
	case n == 3:
		_, err = tx.AddRevision(id, "root", p.messages(3), true)
	case n == 4:
		_, err = tx.UpdateSession(id, func(s *contract.Session) { s.Title = p.text(5) })
	case n <= 6 && len(messages) > 0:
		_, _, err = tx.UpdateMessage(id, messages[p.IntN(len(messages))].ID, func(m *contract.Message) {
			m.Content, m.CreatedAt = p.text(30), contract.Time(p.Int64N(1<<42)).String()
		})
	default:
		for _, m := range p.messages(3) {
			_, _, err = tx.Append(id, m)
		}
	}
	return err
}

// damage does to a file of the index what a crash or a bad disk could.
func (p player) damage() {
	files := p.files()
	if len(files) == 0 {
		return
	}
	path := files[p.IntN(len(files))]
	data, err := os.ReadFile(path)
	check(p, err)
	if len(data) > 0 && p.IntN(2) == 0 {
		data[p.IntN(len(data))] ^= 0x10
	} else {
		data = data[:len(data)/2]
	}
	check(p, os.WriteFile(path, data, 0o600))
}

func TestAgreesWithAPlainScan(t *testing.T) {
	for seed := range uint64(3) {
		p := player{newFixture(t, tinySizes()), rand.New(rand.NewPCG(seed, 0))}
		var found, mostSegments int
		for step := range 150 {
			check(t, p.store.Update(p.write))
			switch n := p.IntN(30); {
			case n < 12:
				check(t, p.index.catchUp(t.Context()))
			case n < 14:
				p.restart()
			case n < 16:
				p.damage()
			case n < 17:
				check(t, p.index.Rebuild(t.Context()))
			}
			text, limit := p.text(1+p.IntN(4)), 1+p.IntN(30)
			got := p.query(text, limit)
			if diff := cmp.Diff(p.plainScan(text, limit), got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(contract.Hit{}, "Snippet")); diff != "" {
				t.Fatalf("seed %d, step %d, query %q (-scan +index):\n%s", seed, step, text, diff)
			}
			for _, hit := range got {
				if !strings.Contains(plainFold(hit.Snippet), plainFold(strings.TrimSpace(text))) {
					t.Fatalf("the snippet %q lacks %q", hit.Snippet, text)
				}
			}
			found, mostSegments = found+len(got), max(mostSegments, len(p.index.segments))
		}
		if found < 100 || mostSegments < 3 {
			t.Errorf("seed %d proves little: %d hits, %d segments", seed, found, mostSegments)
		}
	}
}

func TestSnippets(t *testing.T) {
	f := newFixture(t, tinySizes())
	long := strings.Repeat("needle", 100)
	f.create("s",
		said("short", " Walrus facts\n", 1),
		said("deep", strings.Repeat("Ⱥ", 500)+"Seal"+strings.Repeat("文", 500), 2),
		said("long", "a "+long, 3))
	for query, want := range map[string]string{
		"alru": "Walrus facts",
		"sEAL": "…" + strings.Repeat("Ⱥ", snippetBefore) + "Seal" + strings.Repeat("文", snippetAfter) + "…",
		long:   "a " + long,
	} {
		if hits := f.query(query, 5); len(hits) != 1 || hits[0].Snippet != want {
			t.Errorf("query %.20q: got %v, want the snippet %q", query, hits, want)
		}
	}
}

func TestParams(t *testing.T) {
	f := newFixture(t, tinySizes())
	f.create("s", many(150, "word")...)
	for _, tt := range []struct {
		params contract.SearchParams
		hits   int
	}{
		{contract.SearchParams{Query: " word\n"}, 20},
		{contract.SearchParams{Q: "word", Limit: new(1000)}, 100},
		{contract.SearchParams{Query: "word", Limit: new(-1)}, 1},
		{contract.SearchParams{Query: "w*d"}, 0},
		{contract.SearchParams{Query: "  "}, 0},
	} {
		result, err := f.index.Query(t.Context(), tt.params)
		if err != nil || result.Hits == nil || len(result.Hits) != tt.hits {
			t.Errorf("%+v: %d hits and %v, want %d", tt.params, len(result.Hits), err, tt.hits)
		}
	}
	_, err := f.index.Query(t.Context(), contract.SearchParams{Query: strings.Repeat("x", MaxQuery+1)})
	if contract.CodeOf(err) != contract.CodeTooLarge {
		t.Errorf("an overlong query: %v", err)
	}
}

func TestAMessageWithNoTimeTakesItsSessions(t *testing.T) {
	f := newFixture(t, tinySizes())
	f.create("s", said("old", "word", 1), contract.Message{ID: "odd", Content: "word", CreatedAt: "yesterday"})
	if hits := f.query("word", 5); len(hits) != 2 || hits[0].MessageID != "odd" || hits[0].CreatedAt != 5 {
		t.Errorf("got %v", hits)
	}
}

func TestSpoiledSegmentsAreBuiltAgain(t *testing.T) {
	f := newFixture(t, defaultSizes())
	f.create("gone", many(staleLimit+300, "word")...)
	f.create("kept", said("m", "word", 0))
	check(t, f.index.catchUp(t.Context()))
	_, err := storage.Write(f.store, func(tx *storage.Tx) (bool, error) { return tx.DeleteSession("gone") })
	check(t, err)
	for range 2 { // first for what was deleted, then for damage
		if hits := f.query("word", 5); len(hits) != 1 || !slices.ContainsFunc(f.index.segments, isSpoiled) {
			t.Fatalf("got %v, and no spoiled segment", hits)
		}
		check(t, f.index.catchUp(t.Context()))
		if s := f.index.segments; len(s) != 1 || s[0].Docs != 1 || isSpoiled(s[0]) || len(f.files()) != 1 {
			t.Fatalf("%d segments in the files %v, want one with one doc", len(s), f.files())
		}
		check(t, os.Truncate(f.files()[0], 0))
	}
}

func TestFilesOutliveARestartButNotTheirStore(t *testing.T) {
	f, other := newFixture(t, tinySizes()), newFixture(t, tinySizes())
	f.create("s", many(30, "walrus")...)
	other.create("s", many(40, "seal")...)
	check(t, f.index.catchUp(t.Context()))
	f.restart()
	if f.index.load(); len(f.index.segments) != 1 {
		t.Errorf("a restart kept %d segments, want 1", len(f.index.segments))
	}
	check(t, os.CopyFS(other.index.dir, os.DirFS(f.index.dir)))
	if hits := other.query("seal", 100); len(hits) != 40 {
		t.Errorf("beside another store's files: %d hits, want 40", len(hits))
	}
}

func TestFollowsInTheBackgroundAndOutwaitsAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var free atomic.Int64
		free.Store(1 << 40)
		store, err := storage.Open(t.TempDir(), storage.Options{FreeSpace: free.Load})
		check(t, err)
		defer store.Close()
		f := &fixture{t, store, Open(store, hclog.NewNullLogger())}
		defer f.index.Close()
		synctest.Wait()

		free.Store(70 << 20) // enough to save, and not to index
		f.create("s", many(800, "word")...)
		synctest.Wait()
		if len(f.query("word", 5)) != 5 || len(f.files()) != 0 {
			t.Fatalf("on a nearly full disk: the files %v", f.files())
		}
		free.Store(1 << 40)
		<-time.After(retryAfter + time.Second)
		if len(f.files()) != 1 {
			t.Errorf("with room again: the files %v, want one", f.files())
		}
	})
}
