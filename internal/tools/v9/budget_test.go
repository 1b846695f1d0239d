package v9

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

func TestBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Service{}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		refused := make(chan error, 100)
		start := func(effect tools.Effect, sessions string) {
			for _, session := range sessions {
				go func() {
					ticket := &ticket{session: string(session), effect: effect, file: string(session)}
					defer s.budget.release(ticket)
					if err := s.budget.acquire(ctx, ticket); err != nil {
						refused <- err
						return
					}
					<-ctx.Done()
				}()
				synctest.Wait()
			}
		}
		start(tools.Read, "aaaaabbbbc")
		start(tools.Write, "ddef")
		start(tools.Exec, "ghijk")
		if got, want := s.Budget(), (contract.ToolBudget{Total: 16, Active: 14, Queued: 5, Reads: 8, Mutations: 2, Shell: 4}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		start(tools.Exec, strings.Repeat("z", maxQueued-4))
		if len(refused) != 1 || contract.CodeOf(<-refused) != contract.CodeOverloaded {
			t.Error("a full queue did not refuse one call at once")
		}
		began := time.Now()
		if err := <-refused; contract.CodeOf(err) != contract.CodeOverloaded || time.Since(began) != maxQueueWait {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
	})
}
