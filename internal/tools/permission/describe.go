package permission

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const maxPreviewChars = 2000

// Describe returns a request as the user is shown it.
func Describe(r tools.Request) contract.PermissionRequest {
	shown := contract.PermissionRequest{
		SessionID: r.Session.ID, ToolCallID: r.CallID, ToolName: r.Tool, Risk: r.Effect.Risk(),
		ArgsPreview: preview(r.Args), Reason: reason(r), Command: r.Command, Rule: ruleOf(r), Host: r.Host,
	}
	if r.Place.Root != "" {
		shown.Path = r.Place.String()
	}
	if r.Shell != nil {
		shown.CommandShellID = r.Shell.ID
	}
	if r.Diff != nil {
		shown.Diff = r.Diff()
	}
	return shown
}

func reason(r tools.Request) string {
	where := "in the project"
	if r.Place.Root == files.External {
		where = "outside the project"
	}
	switch {
	case r.Reason != "":
		return r.Reason
	case r.Effect == tools.Read:
		return fmt.Sprintf("%s would read %s.", r.Tool, where)
	case r.Effect == tools.Write:
		return fmt.Sprintf("%s would change a file %s.", r.Tool, where)
	case r.Command != "":
		return r.Tool + " would run a command with your rights."
	case r.Host != "":
		return fmt.Sprintf("%s would send a request to %s.", r.Tool, r.Host)
	}
	return fmt.Sprintf("Berth cannot tell what %.100q would do.", r.Tool)
}

// preview returns the arguments with each long string cut.
func preview(raw json.RawMessage) json.RawMessage {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // what is not JSON is shown as null
	return plainjson.Raw(shorten(value))
}

func shorten(value any) any {
	switch v := value.(type) {
	case string:
		if head, cut := files.Head(v, maxPreviewChars); cut {
			return fmt.Sprintf("%s… (+%d chars)", head, utf8.RuneCountInString(v[len(head):]))
		}
	case []any:
		for i := range v {
			v[i] = shorten(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = shorten(v[key])
		}
	}
	return value
}
