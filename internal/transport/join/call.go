package join

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// ownID is the id of the calls that a relay makes for itself.
const ownID = "berth.relay"

// A call is a frame from a client.
type call struct {
	frame  []byte
	method string
	rawID  []byte
	// id is a string or a float64, or nil if no reply will name this frame.
	id any
	// undelivered says that the owner was gone before the frame's end was written.
	undelivered bool
}

func newCall(frame []byte) *call {
	c := &call{frame: frame}
	c.rawID, c.method = rpc.Identify(frame)
	_ = json.Unmarshal(c.rawID, &c.id) // a frame without one is relayed all the same
	return c
}

// repeatable reports whether carrying the call out twice is the same as doing so once.
func (c *call) repeatable() bool {
	switch c.method {
	case string(contract.SessionCreate):
		return c.params().ID != ""
	case string(contract.AgentPrompt):
		return c.params().MessageID != ""

	// Reads.
	case string(contract.AppHandshake), string(contract.AppHealth), string(contract.AppGetVersion),
		string(contract.AppGetOnboarding), string(contract.EventsSubscribe),
		string(contract.WorkspaceGet), string(contract.ProjectsList), string(contract.FilesComplete),
		string(contract.SettingsGet), string(contract.CommandShellsList),
		string(contract.ProvidersGet), string(contract.ProvidersList), string(contract.ProvidersGetSecret),
		string(contract.ProvidersListModels), string(contract.ProvidersDiscoverModels), string(contract.ProvidersTestConnection),
		string(contract.ProvidersDescribeModel), string(contract.ProvidersPresets), string(contract.CommandsList),
		string(contract.SecretsHas), string(contract.SecretsGetForRuntime),
		string(contract.SessionList), string(contract.SessionGet), string(contract.SessionGetScratchPath),
		string(contract.SessionListRevisions), string(contract.SearchQuery), string(contract.UsageReport), string(contract.ChangesPatch),
		string(contract.DraftsGet), string(contract.AttachmentsGet), string(contract.NotificationList),
		string(contract.ToolsList), string(contract.MCPList), string(contract.PermissionsEvaluate),
		string(contract.PermissionsListSessionGrants), string(contract.PermissionsListRules),
		string(contract.ConfigGet), string(contract.ContextGet), string(contract.AgentsList), string(contract.HistoryOffer),
		string(contract.WorktreesStatus), string(contract.WorktreesOrphans), string(contract.ArchiveCheck),
		string(contract.PlansPending), string(contract.PlansQueuedExecutions):
		return true

	// Writes that set a value, or that the host recognises by an id or by their bytes.
	case string(contract.DraftsSet), string(contract.AttachmentsPut), string(contract.SessionAppendMessage),
		string(contract.SessionRename), string(contract.SessionUpdate), string(contract.SessionConfigure),
		string(contract.WorkspaceSet), string(contract.ProjectsUpdate), string(contract.SettingsSet),
		string(contract.NotificationMarkRead), string(contract.SessionHold), string(contract.SessionRelease):
		return true
	}
	return false
}

// keys are the params that make a retry safe.
type keys struct {
	ID        string `json:"id"`
	MessageID string `json:"messageId"`
}

func (c *call) params() keys {
	var request struct {
		Params keys `json:"params"`
	}
	_ = json.Unmarshal(c.frame, &request) // params that cannot be read have no keys
	return request.Params
}

// hostChangedReply returns the reply to a call whose outcome is not known.
func (c *call) hostChangedReply() []byte {
	refusal, _ := json.Marshal(contract.CodeHostChanged.Errorf(
		"the berth that had the data folder ended during %s: see whether it took effect before you try again", c.method))
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, c.rawID, refusal)
}

func ownCall[P, R any](method contract.Method[P, R], params string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`, ownID, method, params)
}

// replyID returns the id of a frame from the owner, or nil for an event. Either shows in the
// first members, so the cost does not grow with the frame.
func replyID(frame []byte) any {
	tokens := json.NewDecoder(bytes.NewReader(frame))
	_, _ = tokens.Token() // the brace
	for {
		name, _ := tokens.Token()
		value, err := tokens.Token()
		if err != nil || name != "jsonrpc" && name != "id" {
			return nil
		}
		if name == "id" {
			return value
		}
	}
}

func succeeded(reply []byte) bool {
	var r struct {
		Error *contract.Error `json:"error"`
	}
	return json.Unmarshal(reply, &r) == nil && r.Error == nil
}
