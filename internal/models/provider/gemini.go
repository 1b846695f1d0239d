package provider

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// unsigned is the signature that Gemini accepts on a call that it did not make.
const unsigned = "skip_thought_signature_validator"

// gemini3OrLater matches the models that take a thinking level, and images inside a result.
var gemini3OrLater = regexp.MustCompile(`gemini-[3-9]`)

// geminiDialect speaks the Gemini API's streamGenerateContent.
type geminiDialect struct {
	out *builder
	// signature came with a thought, and belongs to the part that follows.
	signature string
}

type geminiRequest struct {
	System   *geminiContent  `json:"systemInstruction,omitempty"`
	Contents []geminiContent `json:"contents"`
	Tools    []geminiTools   `json:"tools,omitempty"`
	Config   struct {
		MaxTokens   int     `json:"maxOutputTokens,omitempty"`
		Temperature float64 `json:"temperature,omitempty"`
		Thinking    struct {
			Include bool   `json:"includeThoughts"`
			Budget  int    `json:"thinkingBudget,omitempty"`
			Level   string `json:"thinkingLevel,omitempty"`
		} `json:"thinkingConfig,omitzero"`
	} `json:"generationConfig,omitzero"`
}

type geminiTools struct {
	Functions []geminiFunction `json:"functionDeclarations"`
}

type geminiFunction struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is JSON Schema. The older field, parameters, takes a subset with no $defs.
	Schema json.RawMessage `json:"parametersJsonSchema"`
}

type geminiContent struct {
	Role  string       `json:"role,omitempty"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text      string        `json:"text,omitempty"`
	Thought   bool          `json:"thought,omitempty"`
	Signature string        `json:"thoughtSignature,omitempty"`
	Blob      *geminiBlob   `json:"inlineData,omitempty"`
	Call      *geminiCall   `json:"functionCall,omitempty"`
	Result    *geminiResult `json:"functionResponse,omitempty"`
}

type geminiBlob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

type geminiCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

type geminiResult struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output,omitempty"`
		Error  string `json:"error,omitempty"`
	} `json:"response"`
	Parts []geminiPart `json:"parts,omitempty"`
}

func (d *geminiDialect) encode(r Request) (string, any) {
	var body geminiRequest
	recent, thinking := gemini3OrLater.MatchString(r.Model), &body.Config.Thinking
	body.Config.MaxTokens, body.Config.Temperature, thinking.Include = r.MaxTokens, r.Temperature, r.Thinking != ""
	switch {
	case !recent:
		thinking.Budget = thinkingBudget(r.Thinking)
	case r.Levels == nil:
		thinking.Level = strings.ToUpper(string(nearest(r.Thinking, usualLevels())))
	default:
		thinking.Level = strings.ToUpper(string(r.Thinking))
	}
	if r.System != "" {
		body.System = &geminiContent{Parts: []geminiPart{{Text: r.System}}}
	}
	var functions []geminiFunction
	for _, tool := range r.Tools {
		functions = append(functions, geminiFunction{tool.Name, tool.Description, tool.Parameters})
	}
	if functions != nil {
		body.Tools = []geminiTools{{functions}}
	}
	for _, m := range r.Messages {
		if m.Role == contract.RoleUser {
			body.Contents = append(body.Contents, geminiContent{"user", geminiInput(m)})
		} else {
			body.Contents = append(body.Contents, geminiOutput(m, recent)...)
		}
	}
	return "v1beta/models/" + strings.TrimPrefix(r.Model, "models/") + ":streamGenerateContent?alt=sse", body
}

func geminiInput(m Message) (parts []geminiPart) {
	for _, image := range m.Images {
		parts = append(parts, geminiPart{Blob: &geminiBlob{image.MediaType, image.Data}})
	}
	for _, pdf := range m.PDFs {
		parts = append(parts, geminiPart{Blob: &geminiBlob{pdfType, pdf.Data}})
	}
	if m.Text != "" {
		parts = append(parts, geminiPart{Text: m.Text})
	}
	return parts
}

// geminiOutput returns a reply, and the results of its calls. Thoughts are only summaries,
// and do not go back: the signatures stand for them.
func geminiOutput(m Message, imagesInResults bool) []geminiContent {
	var parts, results, images []geminiPart
	for _, p := range m.parts() {
		if p.Kind == textBlock {
			parts = append(parts, geminiPart{Text: p.text, Signature: p.Signature})
		}
		if p.Kind != callBlock {
			continue
		}
		signature := base64.StdEncoding.EncodeToString(p.call.Signature)
		if results == nil {
			signature = cmp.Or(signature, unsigned)
		}
		parts = append(parts, geminiPart{Call: &geminiCall{p.ID, p.call.Name, json.RawMessage(p.call.Args)}, Signature: signature})
		result := &geminiResult{ID: p.ID, Name: p.call.Name}
		if p.call.Failed {
			result.Response.Error = p.call.Result
		} else {
			result.Response.Output = p.call.Result
		}
		if blobs := geminiInput(Message{Images: p.call.Images}); imagesInResults {
			result.Parts = blobs
		} else {
			images = append(images, blobs...)
		}
		results = append(results, geminiPart{Result: result})
	}
	if results == nil {
		return []geminiContent{{"model", parts}}
	}
	return []geminiContent{{"model", parts}, {"user", append(results, images...)}}
}

var geminiOutcomes = map[string]outcome{
	"stop": done, "max_tokens": outputLimit,
	"safety": withheld, "recitation": withheld, "blocklist": withheld, "prohibited_content": withheld, "spii": withheld,
	"image_safety": withheld, "image_prohibited_content": withheld, "model_armor": withheld,
	"malformed_function_call": gaveUp, "malformed_response": gaveUp, "unexpected_tool_call": gaveUp, "other": gaveUp,
}

type geminiEvent struct {
	Candidates []struct {
		Content      geminiContent
		FinishReason string
	}
	PromptFeedback struct{ BlockReason string }
	UsageMetadata  struct{ PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int64 }
}

// decode never reports a last event, because Gemini has none.
func (d *geminiDialect) decode(data []byte) (last bool, err error) {
	var e geminiEvent
	if err := decodeEvent(data, &e); err != nil {
		return false, err
	}
	for _, candidate := range e.Candidates {
		for _, part := range candidate.Content.Parts {
			d.take(part)
		}
		d.out.finish(candidate.FinishReason, geminiOutcomes)
	}
	if reason := e.PromptFeedback.BlockReason; reason != "" {
		d.out.reason, d.out.outcome = reason, withheld
	}
	if u := e.UsageMetadata; u.PromptTokenCount > 0 {
		d.out.usage = usage{
			input: u.PromptTokenCount, cacheRead: u.CachedContentTokenCount,
			output: u.CandidatesTokenCount + u.ThoughtsTokenCount, reasoning: u.ThoughtsTokenCount,
		}
	}
	return false, nil
}

func (d *geminiDialect) take(part geminiPart) {
	d.signature = cmp.Or(part.Signature, d.signature)
	switch call := part.Call; {
	case part.Thought:
		d.out.addThinking(part.Text)
		return
	case call != nil:
		signature, _ := base64.StdEncoding.DecodeString(d.signature) // A damaged one is refused, and then dropped.
		d.out.openCall(0, call.ID, Call{ID: call.ID, Name: call.Name, Args: string(call.Args), Signature: signature})
	default:
		d.out.addText(part.Text)
		if d.signature != "" {
			d.out.current(textBlock).Signature = d.signature
		}
	}
	d.signature = ""
}
