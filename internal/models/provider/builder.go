package provider

import (
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// maxReply is the size in bytes at which a reply that never ends is ended.
const maxReply = 16 << 20

// An outcome is what a finish reason means.
type outcome int

const (
	unknown     outcome = iota // a reason that Berth does not know to mean "done"
	done                       // the model has finished
	calling                    // it has finished, and there must be a call
	outputLimit                // it was stopped by the limit on a reply
	windowFull                 // it was stopped by the end of the context window
	withheld                   // it was stopped by content rules
	gaveUp                     // the server failed, and may do better next time
)

// A builder collects a reply from a dialect, and passes its text on to a sink.
type builder struct {
	sink           Sink
	text, thinking strings.Builder
	calls          []*pendingCall
	state          State
	usage          usage
	size           int
	// reason is the server's word for why the reply ended. It is empty until then.
	reason  string
	outcome outcome
}

type pendingCall struct {
	Call
	// index is the number that the call's pieces carry in the stream.
	index int
	args  []byte
}

// open starts a block. The pointer holds until the next one is started.
func (b *builder) open(block Block) *Block {
	b.state.Blocks = append(b.state.Blocks, block)
	return &b.state.Blocks[len(b.state.Blocks)-1]
}

// current returns the last block if it is of that kind, and otherwise starts one.
func (b *builder) current(kind blockKind) *Block {
	if n := len(b.state.Blocks); n > 0 && b.state.Blocks[n-1].Kind == kind {
		return &b.state.Blocks[n-1]
	}
	return b.open(Block{Kind: kind})
}

func (b *builder) addText(delta string) {
	if delta != "" {
		b.current(textBlock).Size += len(delta)
		b.size += len(delta)
		b.text.WriteString(delta)
		b.sink.AddText(delta)
	}
}

func (b *builder) addThinking(delta string) {
	if delta != "" {
		b.current(thinkingBlock).Size += len(delta)
		b.size += len(delta)
		b.thinking.WriteString(delta)
		b.sink.AddThinking(delta)
	}
}

// openCall starts a call, whose block has the id itemID.
func (b *builder) openCall(index int, itemID string, call Call) *pendingCall {
	b.open(Block{Kind: callBlock, ID: itemID})
	b.calls = append(b.calls, &pendingCall{Call: call, index: index})
	return b.calls[len(b.calls)-1]
}

// callAt returns the latest call with that index, or nil.
func (b *builder) callAt(index int) *pendingCall {
	for i := len(b.calls) - 1; i >= 0; i-- {
		if b.calls[i].index == index {
			return b.calls[i]
		}
	}
	return nil
}

func (b *builder) addArgs(call *pendingCall, delta string) {
	if call != nil {
		call.args = append(call.args, delta...)
		b.size += len(delta)
	}
}

// finish records why the reply ended, if reason says.
func (b *builder) finish(reason string, meanings map[string]outcome) {
	if reason != "" {
		b.reason, b.outcome = reason, meanings[strings.ToLower(reason)]
	}
}

// soFar returns what is kept of a reply that fails.
func (b *builder) soFar() Reply {
	return Reply{Text: b.text.String(), Thinking: b.thinking.String(), Usage: b.usage.total()}
}

// reply judges a stream that has ended.
func (b *builder) reply(e Endpoint, tools []contract.Tool) (Reply, error) {
	reply := b.soFar()
	if err := b.failure(e, tools); err != nil {
		return reply, err
	}
	reply.State, reply.Truncated = b.state, b.outcome == outputLimit
	for _, call := range b.calls {
		if len(call.args) > 0 {
			call.Args = string(call.args)
		}
		reply.Calls = append(reply.Calls, call.Call)
	}
	return reply, nil
}

func (b *builder) failure(e Endpoint, tools []contract.Tool) *Error {
	switch {
	case b.reason == "":
		return e.cut()
	case b.outcome == unknown:
		return e.fail(Unfinished, "%s ended the reply before it was done (%.80q). Retry to carry on.", e.Name, b.reason)
	case b.outcome == windowFull:
		return e.fail(Overflow, "%s ran out of context window in the middle of the reply. Retry to make room and carry on.", e.Name)
	case b.outcome == withheld:
		return e.fail(Filtered, "%s withheld the reply under its content rules (%.80s). Reword the prompt, or choose another model.", e.Name, b.reason)
	case b.outcome == gaveUp:
		return e.fail(ServerFault, "%s gave up on the reply (%.80s). Retry in a moment.", e.Name, b.reason)
	case b.outcome == outputLimit || len(b.calls) > 0:
		return nil
	}
	written := b.text.String()
	if blank(written) {
		written = b.thinking.String()
	}
	if name := callInText(written, tools); name != "" {
		return e.fail(CallAsText, "The model wrote its %s call as text, and %s did not turn that into a call, so nothing was run. "+
			"Turn on the server's tool-call parser (--jinja for llama-server), or choose another model.", name, e.Name)
	}
	if b.outcome == calling {
		return e.fail(ServerFault, "%s announced a tool call and sent none. Retry, or choose another model.", e.Name)
	}
	return nil
}

// usage counts a request's tokens. The input includes what was read from the cache and
// written to it, and the output includes the reasoning.
type usage struct{ input, cacheRead, cacheWrite, output, reasoning int64 }

func (u usage) total() *contract.Usage {
	if u.input+u.output == 0 {
		return nil
	}
	optional := func(n int64) *int64 {
		if n == 0 {
			return nil
		}
		return &n
	}
	return &contract.Usage{
		InputTokens:      max(u.input-u.cacheRead-u.cacheWrite, 0),
		OutputTokens:     u.output,
		TotalTokens:      u.input + u.output,
		CacheReadTokens:  optional(u.cacheRead),
		CacheWriteTokens: optional(u.cacheWrite),
		ReasoningTokens:  optional(u.reasoning),
	}
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
