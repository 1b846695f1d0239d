//go:build unix

package builtin

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestSnapshotsOfSmallEditsAreSmall(t *testing.T) {
	for _, separator := range []string{"\n", " "} {
		r := newRig(t, "auto")
		text := "<0>" + strings.Repeat("caf\xe9 and some more text that fills a line"+separator, 2000) + "end"
		if separator == "\n" {
			text += "<0>"
		}
		r.Put("f", text)
		var rows []contract.Message
		for i := range 10 {
			rows = append(rows, r.Run("Edit", fmt.Sprintf(`{"path":"f","old_string":"<%d>","new_string":"<%d>","replace_all":true}`, i, i+1)))
		}
		folder, size := filepath.Join(r.Review.Store.Dir(), "snapshots", r.ID), 0
		kept, _ := filepath.Glob(folder + "/*")
		for _, name := range kept {
			data, _ := os.ReadFile(name)
			size += len(data)
		}
		if len(kept) != 10 || size > 2000 {
			t.Errorf("%d snapshots take %d bytes", len(kept), size)
		}
		// The first edit's copy becomes one that an earlier release would have kept.
		whole := fmt.Sprintf("%s/%x", folder, sha256.Sum256([]byte(text)))
		patch, _ := filepath.Glob(whole + "-*")
		r.OK(os.Remove(patch[0]))
		if files, _ := r.Review.Undo(r.ID, rows, true); files[0].Action != contract.RewindUnavailable {
			t.Errorf("with a snapshot missing: %v", files)
		}
		r.OK(os.WriteFile(whole, []byte(text), 0o600))
		_, err := r.Review.Undo(r.ID, rows, false)
		r.OK(err)
		r.WantFile("f", text)
	}
}

func TestAnUndoAndAnEditLoseNothingOfEachOther(t *testing.T) {
	r := newRig(t, "auto")
	for range 10 {
		r.Put("f", "a b")
		first := r.Run("Edit", `{"path":"f","old_string":"a","new_string":"A"}`)
		var undone []contract.RewindFile
		var undoing sync.WaitGroup
		undoing.Go(func() { undone, _ = r.Review.Undo(r.ID, []contract.Message{first}, false) })
		r.Want(r.Run("Edit", `{"path":"f","old_string":"b","new_string":"B"}`), done)
		undoing.Wait()
		r.WantFile("f", map[contract.RewindOutcome]string{contract.RewindRestore: "a B", contract.RewindConflict: "A B"}[undone[0].Action])
	}
}
