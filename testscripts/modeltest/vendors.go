package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A correction is a refusal that a client cannot foresee, and is expected to act on. It is
// not one of the faults that [Server.Err] reports.
type correction string

func (c correction) Error() string { return string(c) }

var (
	responsesOnly = regexp.MustCompile(`^gpt-(5\.[6-9]|[6-9])`)
	claude5       = regexp.MustCompile(`claude-[a-z]+-[5-9]\b`)
	kimiID        = regexp.MustCompile(`^functions\.[\w-]+:\d+$`)
	reference     = regexp.MustCompile(`"\$ref":\s*"#/\$defs/([^"/]+)`)
)

func (r Request) isFrom(vendor string) bool {
	return strings.Contains(strings.ToLower(r.Model), vendor)
}

// checkLevel refuses a thinking level that is not one of levels, if there are any.
func (r Request) checkLevel(levels []string) error {
	if levels == nil || r.Thinking == "" || slices.Contains(levels, strings.ToLower(r.Thinking)) {
		return nil
	}
	return correction(fmt.Sprintf("Unsupported value: 'reasoning_effort' does not support '%s' with this model. Supported values are: '%s'.",
		r.Thinking, strings.Join(levels, "', '")))
}

// checkSchema refuses a tool's schema that is not an object's, or that has lost its $defs.
func checkSchema(text json.RawMessage) error {
	var schema struct {
		Type string
		Defs map[string]json.RawMessage `json:"$defs"`
	}
	if text != nil && (json.Unmarshal(text, &schema) != nil || !strings.EqualFold(schema.Type, "object")) {
		return errors.New(`a tool's schema must be of type "object"`)
	}
	for _, match := range reference.FindAllSubmatch(text, -1) {
		if schema.Defs[string(match[1])] == nil {
			return fmt.Errorf("a tool's schema refers to %s, which it does not define", match[1])
		}
	}
	return nil
}

// checkChatVendor applies the rules of the vendor that a model's name belongs to.
func (r Request) checkChatVendor(messages []openAIMessage) error {
	if responsesOnly.MatchString(r.Model) && len(r.Tools) > 0 && r.Thinking != "none" {
		return correction("Function tools with reasoning_effort are not supported for " + r.Model +
			" in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.")
	}
	for i, m := range messages {
		switch {
		case r.isFrom("deepseek") && m.Role == "assistant" && m.Reasoning == nil:
			return errors.New("the `reasoning_content` in the thinking mode must be passed back to the API")
		case r.isFrom("mistral") && m.Reasoning != nil:
			return correction("Extra inputs are not permitted: reasoning_content")
		case r.isFrom("mistral") && m.Role == "user" && i > 0 && messages[i-1].Role == "tool":
			return correction("Unexpected role 'user' after role 'tool'")
		case r.isFrom("kimi") && m.Role == "tool" && i == len(messages)-1 && !kimiID.MatchString(m.CallID):
			return fmt.Errorf("tool_call_id %s is not found", m.CallID)
		}
	}
	return nil
}
