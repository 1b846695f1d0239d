package contract

import "testing"

func TestASubagentsMessagesFollowItsCall(t *testing.T) {
	call := func(id string) *Message {
		return &Message{ID: id, Role: RoleTool, ToolResult: []byte(`{"card":{"kind":"agent"}}`)}
	}
	inner := func(id, parent string) *Message {
		return &Message{ID: id, Role: RoleAssistant, Content: id, ParentToolCallID: parent}
	}
	messages := []*Message{inner("1", "A"), inner("2", "B"), inner("3", "A"), call("A"), call("B"), {ID: "C", Role: RoleTool}, inner("4", "C")}
	for want, log := range map[string]transcript{
		"ABC4":   {},
		"A13BC4": {subagents: subagents{unfolded: map[string]bool{"A": true}}},
		"AB2C4":  {focus: "2"},
		"A3BC4":  {activity: Activity{Approvals: []PermissionRequest{{ToolCallID: "3"}}}},
	} {
		log.messages = messages
		f, got := log.frame(nil), ""
		for _, m := range f.Messages {
			got += m.ID
		}
		if got != want || f.LastReply() != nil {
			t.Errorf("the frame has %s, want %s; its last reply is %+v", got, want, f.LastReply())
		}
	}
}
