//go:build unix

package changes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

func nthFile(i int) string { return fmt.Sprintf("d%03d/f%02d.go", i/100, i%100) }

// largeRig has a repository of 50,000 files, 100 to a folder, and a first turn that changes 500.
func largeRig(b *testing.B) rig {
	r := newRig(b, runs("for f in d00[0-4]/*; do echo changed >>$f; done"))
	old, text := time.Now().Add(-time.Hour), numbered(100)
	for i := range 50_000 {
		r.user.Write(nthFile(i), fmt.Sprint(text, i%100, "\n"))
		if err := os.Chtimes(filepath.Join(r.Project, nthFile(i)), old, old); err != nil { // or git reads each again and again
			b.Fatal(err)
		}
	}
	r.user.Commit("first")
	r.Ctx = b.Context()
	r.Connect()
	return r
}

func (r rig) benchmarkChanges(b *testing.B) {
	for b.Loop() {
		if d := r.changes(""); len(d.Items) != 500 {
			b.Fatalf("it lists %d files", len(d.Items))
		}
	}
}

func BenchmarkLargeWorktree(b *testing.B) {
	r := largeRig(b)
	r.Configure(contract.ConfigureParams{Workplace: contract.WorkplaceWorktree})
	r.Chat("change")
	b.Run("ChangesWith500Files", r.benchmarkChanges)
}

func BenchmarkLargeRepository(b *testing.B) {
	r := largeRig(b)
	r.Chat("change")
	b.Run("ChangesWith500Files", r.benchmarkChanges)
	r.user.Git("checkout", "--", ".")
	b.Run("FirstToken", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			r.Send(fmt.Sprint(time.Now().UnixNano(), i))
			r.AwaitText()
			b.StopTimer()
			r.Ends("completed")
			b.StartTimer()
		}
	})
	r.user.Git("status")
	b.Run("Checkpoint", func(b *testing.B) { benchmarkCheckpoint(b, r) })
}

// benchmarkCheckpoint times a checkpoint after a change to a file that was clean, by turns with git status.
func benchmarkCheckpoint(b *testing.B, r rig) {
	store, err := storage.Open(b.TempDir(), storage.Options{Log: hclog.NewNullLogger()})
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	if _, err := storage.Write(store, func(tx *storage.Tx) (contract.Session, error) { return tx.CreateSession(contract.Session{ID: "t"}) }); err != nil {
		b.Fatal(err)
	}
	service := checkpoint.New(store, hclog.NewNullLogger())
	watch := service.Watch(checkpoint.Turn{SessionID: "t", Dir: r.Project, Env: r.user.Env, HasJobs: func() bool { return false }})
	defer watch.End()
	watch.Before(b.Context())
	var status time.Duration
	changed := 0
	for ; b.Loop(); changed++ {
		b.StopTimer()
		r.user.Write(nthFile(1000+changed), strings.Repeat("changed\n", changed+1))
		start := time.Now()
		r.user.Git("--no-optional-locks", "status")
		status += time.Since(start)
		b.StartTimer()
		watch.Before(b.Context())
	}
	if history, _ := service.History("t"); len(history) != changed {
		b.Fatalf("%d of %d changes were recorded", len(history), changed)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(status), "x-git-status")
}
