package agent_test

import (
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func use(r *enginetest.Rig, name, protocol, model string) {
	created := enginetest.Call(r, contract.ProvidersCreate, contract.ProviderParams{Name: name, Protocol: protocol, BaseURL: &r.Model.URL})
	r.Configure(contract.ConfigureParams{ProviderID: created.Provider.ID, ModelID: model})
}

func TestVoidSignaturesAreDroppedOnce(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "think Old.\ntext One.\n\nthink New.\ntext Two.")
	use(r, "claude", contract.ProtocolAnthropic, "claude-sonnet-5")
	r.Chat("first")
	r.WriteFile("AGENTS.md", "A new prefix.")
	r.Chat("second")
	r.Restart()
	r.Chat("third")
	requests := r.Model.Requests()
	last := string(requests[len(requests)-1].Body)
	if len(requests) != 4 || strings.Contains(last, "Old.") || !strings.Contains(last, "New.") || !strings.Contains(last, `"max_tokens":128000`) {
		t.Errorf("%d requests, and the last was %s", len(requests), last)
	}
}

func TestKimiGetsItsIDsBack(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "call Glob {\"pattern\":\"a\"}\n\ncall Glob {\"pattern\":\"b\"}")
	use(r, "kimi", contract.ProtocolCompatible, "kimi-k3")
	r.Chat("look")
	if body := string(r.LastRequest().Body); strings.Count(body, `"functions.Glob:0"`) != 4 {
		t.Errorf("sent %s", body)
	}
}

func TestACallWrittenAsTextIsAskedForAgain(t *testing.T) {
	t.Parallel()
	const written = "text <tool_call><function=Glob>\n\n"
	r := enginetest.New(t, written+"call Glob {\"pattern\":\"a\"}\n\ntext Done.\n\n"+written+written)
	r.Chat("one")
	r.Shows("one", "Glob", "Done.")
	r.Send("two")
	r.Ends("CALL_AS_TEXT")
	r.Told("arrived as plain text")
}

func TestAnOverloadIsOutlasted(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, strings.Repeat("status 529\nretry-after 0.001\n\n", 8))
	r.Chat("hi")
}

func TestOllamaGetsOnlyWhatFitsItsWindow(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "ollama 6000")
	use(r, "Ollama", contract.ProtocolCompatible, "qwen3")
	r.Seed(80, 600)
	r.Chat("hi")
	for _, request := range r.Model.Requests() {
		if request.Tokens() > 6000 {
			t.Errorf("a request had %d tokens", request.Tokens())
		}
	}
	if got := enginetest.Call(r, contract.ProvidersDescribeModel, contract.ModelRef{ProviderID: "Ollama", ModelID: "qwen3"}); got.ContextWindow != 6000 {
		t.Errorf("described as %+v", got)
	}
	r.Send(strings.Repeat("long ", 6000))
	r.Ends("CONTEXT_OVERFLOW")
}

func TestAnOllamaThatHidesItsWindowIsWarnedOf(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	use(r, "Ollama", contract.ProtocolCompatible, "qwen3")
	for i, c := range []struct {
		prompt string
		warned bool
	}{{"hi", true}, {"again", false}, {strings.Repeat("long ", 4000), true}} {
		r.Chat(c.prompt)
		reply := r.Detail().Messages[2*i+1]
		if warned := strings.Contains(strings.Join(reply.Notices, ""), "did not say how much context"); warned != c.warned || len(reply.Error) > 0 {
			t.Errorf("reply %d has the notices %q and the error %s", i, reply.Notices, reply.Error)
		}
	}
}

func TestARemovedProviderIsNotNamedByItsID(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	use(r, "p", contract.ProtocolCompatible, "m")
	id := string(r.Detail().ProviderID)
	enginetest.Call(r, contract.ProvidersDelete, contract.ByID{ID: id})
	_, err := contract.AgentPrompt.Call(t.Context(), r.Client, contract.PromptParams{SessionID: r.Task, Content: "hi"})
	if err == nil || strings.Contains(err.Error(), id) || !strings.Contains(err.Error(), "removed") {
		t.Errorf("got %v", err)
	}
}

func TestAResultsImageGoesOnlyToAModelThatTakesIt(t *testing.T) {
	t.Parallel()
	for model, want := range map[string]int{"any": 1, "deepseek-v4-pro": 0} {
		r := enginetest.New(t, `call Read {"path":"a.png"}`)
		var picture strings.Builder
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
			t.Fatal(err)
		}
		r.WriteFile("a.png", picture.String())
		use(r, "p", contract.ProtocolCompatible, model)
		r.Chat("look")
		if result := r.LastRequest().Messages[2]; len(result.Images) != want || strings.Contains(result.Text, "does not take images") != (want == 0) {
			t.Errorf("%s read %+v", model, result)
		}
	}
}
