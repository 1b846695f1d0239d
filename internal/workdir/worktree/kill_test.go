//go:build unix

package worktree_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

// victimVariable makes TestKills the host that is killed. It has the data folder, the project and the round.
const victimVariable = "BERTH_TEST_VICTIM"

// TestKills kills a host while it makes, lands and removes worktrees. After each kill the repository
// must be whole, and the next host must land all the work that was acknowledged. BERTH_KILLS says how often.
func TestKills(t *testing.T) {
	if given := strings.Split(os.Getenv(victimVariable), "\n"); len(given) == 3 {
		workUntilKilled(t, given[0], given[1], given[2])
	}
	kills, _ := strconv.Atoi(os.Getenv("BERTH_KILLS"))
	random := rand.New(rand.NewPCG(15, 1))
	r := newRig(t, "")
	r.Ctx = t.Context() // a long run outlasts the rig's own limit
	r.must(r.Host.Close())
	for round := range max(kills, 6) {
		id := fmt.Sprint("task", round)
		// Each round aims at one step, and takes its measure from the time that an unkilled one needs.
		said := r.killAt([]string{"making", "landing", "removing"}[round%3], id, random.Float64())

		r.is(r.repo.Git("status", "--porcelain", "--branch")+r.repo.Git("fsck", "--no-dangling", "--no-progress"), "## main")
		r.must(filepath.WalkDir(filepath.Join(r.repo.Dir, ".git"), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".lock") || path == filepath.Join(r.repo.Dir, ".git", "MERGE_HEAD") {
				return fmt.Errorf("round %d left %s", round, path)
			}
			return err
		}))
		if strings.Contains(said, "removing") {
			r.is(r.repo.Read(id), "work\n")
		}

		r.Restart()
		r.Task = id
		r.do("echo after > " + id + ".after")
		enginetest.Call(r.Rig, contract.WorktreesMerge, contract.MergeParams{SessionID: id, Remove: true})
		r.is(r.repo.Read(id+".after")+r.repo.Read("a.txt"), "after\na\n")
		if strings.Contains(said, "landing") {
			r.is(r.repo.Read(id), "work\n")
		}
		r.hasNoWorktree()
		r.must(r.Host.Close())
	}
}

// killAt starts a host, and kills it some way into a step of its second task. It returns the steps
// that the task had begun, once every git that the host started has ended.
func (r rig) killAt(step, id string, fraction float64) (said string) {
	reports, inherited, err := os.Pipe()
	r.must(err)
	defer reports.Close()
	var output bytes.Buffer
	victim := exec.Command(os.Args[0], "-test.run=^TestKills$")
	victim.Env = append(os.Environ(), "TMPDIR="+r.TempDir(), victimVariable+"="+r.Data+"\n"+r.repo.Dir+"\n"+id)
	victim.Stdout, victim.Stderr, victim.ExtraFiles = &output, &output, []*os.File{inherited}
	r.must(victim.Start())
	r.must(inherited.Close())
	var began time.Time
	var took time.Duration
	for lines := bufio.NewScanner(reports); lines.Scan(); {
		switch task, now, _ := strings.Cut(lines.Text(), " "); {
		case task == id:
			if said += now; now == step {
				time.AfterFunc(time.Duration(fraction*float64(took)), func() { _ = victim.Process.Kill() })
			}
		case now == step:
			began = time.Now()
		case took == 0 && !began.IsZero():
			took = time.Since(began)
		}
	}
	if _ = victim.Wait(); victim.ProcessState.Exited() {
		r.Fatalf("the host ended by itself: %s", &output)
	}
	return said
}

func workUntilKilled(t *testing.T, data, project, id string) {
	reports := os.NewFile(3, "reports") // each git inherits it
	r := newRig(t, "")
	r.Data, r.repo.Dir = data, project
	r.Restart()
	for _, id := range []string{id + "-timed", id} {
		r.begin(id, project)
		r.repo.Commit("Before")
		fmt.Fprintln(reports, id, "making")
		r.do("echo work > " + id)
		r.repo.Commit("Meanwhile")
		fmt.Fprintln(reports, id, "landing")
		r.merge()
		digest := r.status().Digest
		fmt.Fprintln(reports, id, "removing")
		enginetest.Call(r.Rig, contract.WorktreesDiscard, contract.DiscardParams{SessionID: id, Digest: digest})
		fmt.Fprintln(reports, id, "done")
	}
	<-r.Ctx.Done()
	t.Fatal("no kill came")
}
