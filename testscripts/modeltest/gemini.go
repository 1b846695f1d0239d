package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type gemini struct{}

// unsigned is what Gemini accepts as the signature of a call that it did not make.
const unsigned = "skip_thought_signature_validator"

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		Thought          bool
		ThoughtSignature string
		InlineData       *struct{ MimeType string }
		FunctionCall     *struct {
			Name string
			Args json.RawMessage
		}
		FunctionResponse *struct {
			Name     string
			Response json.RawMessage
			Parts    []struct{ InlineData struct{ MimeType string } }
		}
	}
}

func (gemini) key(r *http.Request) string { return r.Header.Get("X-Goog-Api-Key") }

func (gemini) read(r *Request) error {
	var body struct {
		Contents          []geminiContent
		SystemInstruction struct{ Parts blocks }
		Tools             []struct {
			FunctionDeclarations []struct {
				Name                             string
				Parameters, ParametersJSONSchema json.RawMessage
			}
		}
		GenerationConfig struct {
			ThinkingConfig struct {
				ThinkingBudget json.Number
				ThinkingLevel  string
			}
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	thinking := body.GenerationConfig.ThinkingConfig
	r.System, r.Thinking = body.SystemInstruction.Parts.text(), cmp.Or(thinking.ThinkingLevel, thinking.ThinkingBudget.String())
	for _, tool := range body.Tools {
		for _, function := range tool.FunctionDeclarations {
			r.Tools = append(r.Tools, function.Name)
			if reference.Match(function.Parameters) {
				return errors.New(`unknown name "$ref" in parameters: use parametersJsonSchema`)
			}
			if err := checkSchema(function.ParametersJSONSchema); err != nil {
				return err
			}
		}
	}
	for i, content := range body.Contents {
		if err := r.addContent(content); err != nil {
			return fmt.Errorf("contents[%d]: %w", i, err)
		}
	}
	return errors.Join(r.checkHistory(), r.checkSignatures(body.Contents))
}

// addContent matches responses to calls by their order, as Gemini does.
func (r *Request) addContent(content geminiContent) error {
	var calls []Call
	if n := len(r.Messages); n > 0 {
		calls = r.Messages[n-1].Calls
	}
	message, results := Message{Role: map[string]string{"user": "user", "model": "assistant"}[content.Role]}, 0
	for i, part := range content.Parts {
		switch {
		case part.FunctionCall != nil:
			id := fmt.Sprintf("call_%d_%d", len(r.Messages), i)
			message.Calls = append(message.Calls, Call{id, part.FunctionCall.Name, string(part.FunctionCall.Args)})
		case part.FunctionResponse != nil:
			if results >= len(calls) || calls[results].Name != part.FunctionResponse.Name {
				return errors.New("a function response must come, in order, in the turn right after its function call")
			}
			result := Message{Role: "tool", CallID: calls[results].ID, Text: string(part.FunctionResponse.Response)}
			for _, image := range part.FunctionResponse.Parts {
				result.Images = append(result.Images, image.InlineData.MimeType)
			}
			r.add(result)
			results++
		case part.InlineData != nil && part.InlineData.MimeType == "application/pdf":
			message.PDFs++
		case part.InlineData != nil:
			message.Images = append(message.Images, part.InlineData.MimeType)
		case part.Text == "":
			return errors.New("a part must have one initialized field")
		case part.Thought:
			message.Thinking += part.Text
		default:
			message.Text += part.Text
		}
	}
	if results == 0 || results < len(content.Parts) {
		r.add(message)
	}
	return nil
}

// checkSignatures demands a signature on the first call of each step of the current turn.
func (r *Request) checkSignatures(contents []geminiContent) error {
	for _, content := range slices.Backward(contents) {
		if content.Role == "user" && len(content.Parts) > 0 && content.Parts[0].FunctionResponse == nil {
			break
		}
		for _, part := range content.Parts {
			if part.FunctionCall == nil {
				continue
			}
			valid := []string{r.sign(part.FunctionCall.Name), unsigned, strings.ReplaceAll(unsigned, "_", "/")} // either base64 alphabet
			if !slices.Contains(valid, part.ThoughtSignature) {
				return fmt.Errorf("the function call %q is missing a valid thought_signature", part.FunctionCall.Name)
			}
			break
		}
	}
	return nil
}

func (gemini) modelList(ids []string, window int) any {
	models := []object{}
	for _, id := range ids {
		models = append(models, object{"name": "models/" + id, "displayName": id, "inputTokenLimit": window,
			"supportedGenerationMethods": []string{"generateContent"}})
	}
	return object{"models": models}
}

func (gemini) errorBody(status int, message string) any {
	kinds := map[int]string{400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED",
		404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
	return object{"error": object{"code": status, "message": message, "status": cmp.Or(kinds[status], "INTERNAL")}}
}

func (gemini) overflowMessage(tokens, window int) string {
	return fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, window)
}

func (gemini) open(out *stream) encoder { return &geminiEncoder{stream: out} }

type geminiEncoder struct {
	*stream
	called bool
}

func (e *geminiEncoder) part(part object) {
	e.event(object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}}}})
}

func (e *geminiEncoder) text(chunk string) { e.part(object{"text": chunk}) }

func (e *geminiEncoder) think(chunk string) { e.part(object{"text": chunk, "thought": true}) }

func (e *geminiEncoder) call(name, args string) {
	function := object{"name": name}
	if isObject([]byte(args)) {
		function["args"] = json.RawMessage(args)
	}
	part := object{"functionCall": function}
	if !e.called {
		part["thoughtSignature"] = e.request.sign(name)
	}
	e.called = true
	e.part(part)
}

// fail writes bare JSON, as Gemini does once a stream has begun.
func (e *geminiEncoder) fail(message string) {
	_ = json.NewEncoder(e.w).Encode(gemini{}.errorBody(http.StatusServiceUnavailable, message))
}

func (e *geminiEncoder) finish() {
	reason, u := "STOP", e.usage()
	if e.reply.length {
		reason = "MAX_TOKENS"
	}
	e.event(object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{{"text": ""}}}, "finishReason": cmp.Or(e.reply.finish, reason)}},
		"usageMetadata": object{"promptTokenCount": u.input, "candidatesTokenCount": u.output,
			"cachedContentTokenCount": u.cached, "totalTokenCount": u.input + u.output},
	})
}
