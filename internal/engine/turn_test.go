package engine_test

import (
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestStepsDoNotMoveATask(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "hold\n"+glob+write+"text Nearly\nhold")
	prompted := r.Send("go").Session.UpdatedAt
	if err := r.Model.AwaitHold(r.Ctx, ""); err != nil {
		t.Fatal(err)
	}
	r.Model.Release("")
	r.AwaitText()
	if d := r.Detail(); d.UpdatedAt != prompted || d.MessageCount != 5 {
		t.Errorf("after %d messages the task has moved from %v to %v", d.MessageCount, prompted, d.UpdatedAt)
	}
	enginetest.Call(r, contract.SessionAppendMessage, contract.AppendParams{SessionID: r.Task, Message: contract.Message{ID: "m", Role: "system", CreatedAt: "now"}})
	appended := r.Detail().UpdatedAt
	r.Model.Release("")
	r.Ends("completed")
	if ended := r.Detail().UpdatedAt; prompted >= appended || appended >= ended {
		t.Errorf("the task was at %v, %v and %v", prompted, appended, ended)
	}
}
