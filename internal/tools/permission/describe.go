package permission

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/script"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxPreviewChars = 2000
	// maxOffered bounds the bytes of the patterns that one answer adds, so that its label can be read.
	maxOffered = 200
)

// Describe returns a request as the user is shown it.
func Describe(r tools.Request) contract.PermissionRequest {
	shown := contract.PermissionRequest{
		SessionID: r.Session.ID, ToolCallID: r.CallID, ToolName: r.Tool, Risk: r.Effect.Risk(),
		ArgsPreview: preview(r.Args), Reason: reason(r), Command: r.Command, Host: r.Host,
	}
	if isBash(r) {
		shown.Rule = commandRule(script.Exact(r.Command))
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

// offer returns a request with the answers that would keep the same call from being asked about again.
func offer(r tools.Request, result ruling) contract.PermissionRequest {
	shown := Describe(r)
	if result.doubt != "" {
		shown.Reason, shown.Rule = shown.Reason+" "+result.doubt, ""
		return shown
	}
	shown.OffersAcceptEdits = r.Effect == tools.Write && r.Place.Root == files.Workspace && !guarded(r)
	if r.Session.Group != contract.Temporary && !slices.Equal(result.patterns, []string{shown.Rule}) && len(strings.Join(result.patterns, "")) <= maxOffered {
		shown.Patterns = result.patterns
	}
	return shown
}

// nobodyToAsk is the denial of a call in an unattended turn. It names the flags of berth run that would allow the call.
func nobodyToAsk(r tools.Request, result ruling) error {
	var flags []string
	for _, pattern := range result.patterns {
		flags = append(flags, "--allow '"+strings.ReplaceAll(pattern, "'", `'\''`)+"'")
	}
	why := cmp.Or(result.doubt, reason(r))
	if len(flags) > 0 {
		return fmt.Errorf("%s That needs approval, and nobody is there to give it: it would run with %s, or see --permission-mode", why, strings.Join(flags, " "))
	}
	return fmt.Errorf("%s That needs approval, and nobody is there to give it: see --allow and --permission-mode", why)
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
