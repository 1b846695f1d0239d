package storage

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

const victimEnv = "BERTH_TEST_VICTIM"

// TestVictim is the process that TestKill kills. It plays the model without end, and
// prints each step once it is acknowledged.
func TestVictim(t *testing.T) {
	dir := os.Getenv(victimEnv)
	if dir == "" {
		return // only TestKill runs this
	}
	m := newModel(must(strconv.ParseUint(os.Getenv(victimEnv+"_SEED"), 10, 64)))
	fmt.Println(0)
	for {
		s := must(Open(dir, Options{}))
		m.catchUp(t, s)
		for range 1 + rand.IntN(30) {
			check(t, s.Update(m.next()))
			fmt.Println(m.step)
		}
		check(t, s.Close())
		if rand.IntN(3) == 0 {
			must(Vacuum(t.Context(), dir, VacuumOptions{}))
		}
	}
}

// kill starts a victim, kills it at a random moment, and returns its last acknowledged step.
func kill(t *testing.T, dir string, seed uint64) (acknowledged int) {
	cmd := exec.Command(os.Args[0], "-test.run=^TestVictim$")
	cmd.Env = append(os.Environ(), victimEnv+"="+dir, fmt.Sprint(victimEnv, "_SEED=", seed))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	check(t, cmd.Start())
	// A third of the kills fall in start-up, and the others soon after some step.
	wait, delay := 0, rand.N(30*time.Millisecond)
	if rand.IntN(3) > 0 {
		wait = 1 + rand.IntN(20)
	}
	var said string
	for n := 0; lines.Scan(); n++ {
		if step, err := strconv.Atoi(lines.Text()); err == nil {
			acknowledged = step
		} else {
			said += lines.Text() + "\n"
		}
		if n == wait {
			time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
		}
	}
	if _ = cmd.Wait(); said != "" || stderr.Len() > 0 {
		t.Fatalf("the victim failed:\n%s%s", said, &stderr)
	}
	return acknowledged
}

// TestKill kills a writer during appends, streams, rewrites, imports, forks, deletes,
// vacuums, starts and stops. BERTH_KILLS says how often.
func TestKill(t *testing.T) {
	kills := 6
	if n := os.Getenv("BERTH_KILLS"); n != "" {
		kills = must(strconv.Atoi(n))
	}
	for kills > 0 {
		dir, m := t.TempDir(), newModel(rand.Uint64())
		for round := 0; round < 8 && kills > 0; round++ {
			acknowledged := m.step
			for range min(1+rand.IntN(2), kills) { // a second kill may fall in the recovery from the first
				acknowledged, kills = max(acknowledged, kill(t, dir, m.seed)), kills-1
			}
			s := open(t, dir, Options{})
			if m.catchUp(t, s); m.step < acknowledged {
				t.Fatalf("seed %d: step %d was acknowledged, and the store is at %d", m.seed, acknowledged, m.step)
			}
			m.verify(t, s)
			check(t, s.Close())
		}
	}
}
