package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/openai/openai-go/v3"
)

// A Detail is one of OpenRouter's reasoning_details, which carry other vendors' signatures.
type Detail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     *int   `json:"index,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// joinDetails puts streamed pieces together, since a signature holds only for a whole text.
// A block ends with its signature or where the type changes; the index does not tell.
func joinDetails(pieces []Detail) (blocks []Detail) {
	var text, summary strings.Builder
	for _, piece := range pieces {
		n := len(blocks)
		if n == 0 || piece.Data != "" || blocks[n-1].Type != piece.Type || blocks[n-1].Signature != "" {
			blocks = append(blocks, piece)
			text.Reset()
			summary.Reset()
		}
		text.WriteString(piece.Text)
		summary.WriteString(piece.Summary)
		block := &blocks[len(blocks)-1]
		block.Text, block.Summary, block.Signature = text.String(), summary.String(), piece.Signature
		block.ID, block.Format = cmp.Or(block.ID, piece.ID), cmp.Or(block.Format, piece.Format)
	}
	return blocks
}

// restoreExtras adds the fields in which gateways carry other vendors' signatures.
func restoreExtras(encoded []sdk.ChatCompletionMessageParamUnion, messages []Message) {
	for _, e := range encoded {
		if e.OfAssistant == nil || len(e.OfAssistant.ToolCalls) == 0 {
			continue
		}
		i := slices.IndexFunc(messages, func(m Message) bool { return len(m.Calls) > 0 })
		m := messages[i]
		messages = messages[i+1:]
		if len(m.State.Details) > 0 {
			e.OfAssistant.SetExtraFields(map[string]any{"reasoning_details": m.State.Details})
		}
		for j, call := range m.Calls {
			if json.Valid(call.Signature) {
				e.OfAssistant.ToolCalls[j].OfFunction.SetExtraFields(map[string]any{"extra_content": json.RawMessage(call.Signature)})
			}
		}
	}
}
