package follow

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

func call[P, R any](t *testing.T, host contract.Caller, method contract.Method[P, R], params P) R {
	t.Helper()
	result, err := method.Call(t.Context(), host, params)
	if err != nil {
		t.Fatalf("%s: %v", method, err)
	}
	return result
}

func TestAFollowerMakesUpForMissedEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := contracttest.NewHost(t)
		id := call(t, host, contract.SessionCreate, contract.CreateParams{}).Session.ID
		store := func(role contract.Role, text string, midTurn bool) {
			m := contract.Message{ID: text, Role: role, Content: text, MidTurn: midTurn}
			call(t, host, contract.SessionAppendMessage, contract.AppendParams{SessionID: id, Message: m})
		}
		store(contract.RoleUser, "earlier", false)
		client := contract.NewClient(host.Dial())
		defer client.Close()
		call(t, client, contract.AppHandshake, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
		call(t, client, contract.EventsSubscribe, contract.None{})
		follower, err := Start(t.Context(), client, id)
		if err != nil {
			t.Fatal(err)
		}
		defer follower.Close()
		turn := call(t, host, contract.AgentPrompt, contract.PromptParams{SessionID: id, MessageID: "p", Content: "go"}).TurnID
		var stored, want []string
		var end contract.Change
		go func() {
			end, err = follower.Turn(t.Context(), "p", turn, func(u contract.AgentUpdate) {
				if u.Event.Type == contract.ChangeMessage && u.Event.Message.ID != "p" {
					stored = append(stored, u.Event.Message.Content)
				}
			})
		}()
		synctest.Wait()
		host.Lose(func() {
			for i := range 45 { // more than two pages
				want = append(want, fmt.Sprint(i))
				store(contract.RoleTool, want[i], false)
			}
			store(contract.RoleUser, "steering", true)
			host.Stream(id, "Done.")
			host.Finish(id)
			typed := contract.Message{ID: "!ls", Role: contract.RoleTool, AgentName: contract.ShellAgent}
			call(t, host, contract.SessionAppendMessage, contract.AppendParams{SessionID: id, Message: typed})
			store(contract.RoleUser, "the next prompt", false)
		})
		synctest.Wait()
		if err != nil || end.Status != contract.TurnCompleted || !slices.Equal(stored, append(want, "steering", "Done.")) {
			t.Errorf("ended with %+v and %v, after %q", end, err, stored)
		}
	})
}
