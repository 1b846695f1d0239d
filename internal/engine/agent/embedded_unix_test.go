//go:build unix

package agent_test

import (
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/workdir/git/gittest"
	"github.com/berth/berth/pkg/contract"
)

// sumCommand sets up /sum, whose shell prints "sum 42", and returns its prompt.
func sumCommand(r *enginetest.Rig) string {
	put(r, ".berth/commands/sum.md", "Explain !`echo sum $((6*7))`")
	return enginetest.Call(r, contract.CommandsRun, contract.RunParams{CommandScope: contract.CommandScope{SessionID: r.Task}, Name: "sum"}).Prompt
}

func TestEmbeddedShellRunsInTheTurnThatMakesAWorktree(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	prompt := sumCommand(r)
	gittest.Init(t, r.Project).Commit("first")
	r.Configure(contract.ConfigureParams{Workplace: contract.WorkplaceWorktree})
	r.Chat(prompt)
	r.Told("sum 42")
}

func TestEmbeddedShellRunsOnceForAPromptThatSteers(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "hold\ncall Glob {}\n\ncall Glob {}\n\ntext Done.")
	prompt := sumCommand(r)
	r.Send("begin")
	awaitHolds(r, "")
	r.Steer(prompt)
	r.Model.Release("")
	r.Ends("completed")
	r.Shows("begin", "Glob[denied]", prompt, "Bash", "Glob", "Done.")
	r.Told("sum 42")
}
