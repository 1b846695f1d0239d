package contract_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestAFollowerMakesUpForMissedEvents(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "earlier")
		client := contract.NewClient(d.host.Dial())
		defer client.Close()
		_, _ = contract.AppHandshake.Call(d.Context(), client, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
		_, _ = contract.EventsSubscribe.Call(d.Context(), client, contract.None{})
		follower, err := contract.Follow(d.Context(), client, id)
		if err != nil {
			d.Fatal(err)
		}
		defer follower.Close()
		turn := outside(d, contract.AgentPrompt, contract.PromptParams{SessionID: id, MessageID: "p", Content: "go"}).TurnID

		var stored []string
		var end contract.Change
		go func() {
			end, err = follower.Turn(d.Context(), "p", turn, func(u contract.AgentUpdate) {
				if u.Event.Type == contract.ChangeMessage && u.Event.Message.ID != "p" {
					stored = append(stored, u.Event.Message.Content)
				}
			})
		}()
		d.settle()
		var want []string
		d.host.Lose(func() {
			for i := range 45 { // more than two pages
				want = append(want, fmt.Sprint(i))
				outside(d, contract.SessionAppendMessage, contract.AppendParams{SessionID: id, Message: contract.Message{ID: want[i], Role: contract.RoleTool, Content: want[i]}})
			}
			want = append(want, "steering")
			outside(d, contract.SessionAppendMessage, contract.AppendParams{SessionID: id, Message: contract.Message{ID: "s", Role: contract.RoleUser, Content: "steering", MidTurn: true}})
			d.host.Stream(id, "Done.")
			d.host.Finish(id)
			d.say(id, "the next prompt")
		})
		d.settle()
		if err != nil || end.Status != contract.TurnCompleted || !slices.Equal(stored, append(want, "Done.")) {
			d.Errorf("ended with %+v and %v, after %q", end, err, stored)
		}
	})
}
