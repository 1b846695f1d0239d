package sessions

import (
	"bytes"
	"encoding/json"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/archive"
	"github.com/berth/berth/pkg/contract"
)

// everyTrait returns traits in which no field is zero.
func everyTrait(t *testing.T) (traits contract.Traits) {
	random := rand.New(rand.NewSource(1))
	for field, value := range reflect.ValueOf(&traits).Elem().Fields() {
		if !strings.HasSuffix(field.Tag.Get("json"), ",omitzero") {
			t.Errorf("the trait %s lacks omitzero, so every task would store it", field.Name)
		}
		for value.IsZero() {
			filled, _ := quick.Value(field.Type, random)
			value.Set(filled)
		}
	}
	return traits
}

// An unpacker is an [archive.Sink] for tasks without files.
type unpacker struct{ *Service }

func (u unpacker) Check(s archive.Summary) error { return u.CheckSummary(s) }
func (u unpacker) File([]byte) error             { return nil }
func (u unpacker) Task(t *archive.Task) error    { return errOf(u.Unpack(t)) }

// TestEveryTraitTravels covers each field of contract.Traits, and so each that is added.
func TestEveryTraitTravels(t *testing.T) {
	r, traits := newRig(t), everyTrait(t)
	r.create("plain")
	r.create("s", messages("u1")...)
	must(storage.Write(r.store, func(tx *storage.Tx) (contract.Session, error) {
		return tx.UpdateSession("s", func(s *contract.Session) { s.Traits = traits })
	}))
	r.add("s", messages("a1")...)
	r.crash()
	r.equal("stored", must(r.Summary("s")).Traits, traits)

	var sent contract.ListResult
	must(0, json.Unmarshal(must(r.ListJSON(t.Context(), contract.ListParams{}, nil)), &sent))
	r.equal("listed", []contract.Traits{sent.Sessions[0].Traits, sent.Sessions[1].Traits}, []contract.Traits{traits, {}})
	r.equal("listed in the host", must(r.List(t.Context(), contract.ListParams{})), sent)

	fork := must(r.Fork(t.Context(), contract.ForkParams{SessionID: "s"}))
	r.equal("forked", fork.Session.Traits, carried(traits, inFork))

	var export, backup bytes.Buffer
	must(0, must(archive.NewWriter(&export, nil)).Write(must(r.Pack("s"))))
	r.equal("exported", must(r.Pack("s")).Traits, carried(traits, inExport))
	imported := newRig(t)
	r.equal("problems", len(must(archive.Read(&export, unpacker{imported.Service}))), 0)
	r.equal("imported", must(imported.Summary("s")).Traits, carried(traits, inExport))

	// A file can say anything, and must not choose where tools run.
	must(imported.Unpack(&archive.Task{Summary: archive.Summary{ID: "edited", Title: "Edited", Traits: traits}}))
	r.equal("imported from an edited file", must(imported.Summary("edited")).Traits, carried(traits, inExport))

	must(r.store.Backup(t.Context(), &backup, nil))
	restored := &rig{T: t, dir: t.TempDir()}
	must(0, storage.Restore(t.Context(), restored.dir, &backup, storage.Options{}))
	restored.start()
	defer restored.store.Close()
	r.equal("restored", must(restored.Summary("s")).Traits, traits)
}

func TestCarriedFollowsTheTags(t *testing.T) {
	type traits struct {
		Always    int
		NotInFork int `fork:"-"`
		Local     int `export:"-"`
	}
	all := traits{1, 2, 3}
	if fork, export := carried(all, inFork), carried(all, inExport); fork != (traits{1, 0, 3}) || export != (traits{1, 2, 0}) {
		t.Errorf("a fork has %v, and an export %v", fork, export)
	}
}
