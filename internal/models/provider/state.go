package provider

import "slices"

// State is what a server wants back with one of its replies. It is stored as JSON, beside
// the reply's text, thinking and calls, which it does not repeat.
type State struct {
	// Blocks are the reply's parts, in the order that they came.
	Blocks []Block `json:"blocks,omitempty"`
	// Details and Channel are kept for chat completions, which has no blocks.
	Details []Detail `json:"details,omitempty"`
	Channel channel  `json:"channel,omitempty"`
	// Seals are how tasks stored before there were Blocks have Anthropic's thinking.
	Seals []Block `json:"seals,omitempty"`
}

// A Block stands for the next Size bytes of a reply's text or thinking, or for its next call.
type Block struct {
	Kind blockKind `json:"kind,omitempty"`
	Size int       `json:"size,omitempty"`
	ID   string    `json:"id,omitempty"`
	// Signature vouches for the block, or is its encrypted reasoning.
	Signature string `json:"signature,omitempty"`
	// Redacted is thinking that Anthropic gives only in encrypted form.
	Redacted string `json:"redacted,omitempty"`
	// Phase tells OpenAI's commentary from its final answer.
	Phase string `json:"phase,omitempty"`
	// Verbatim marks thinking of the Responses API that is not a summary.
	Verbatim bool `json:"verbatim,omitempty"`
}

type blockKind string

const (
	textBlock     blockKind = "text"
	thinkingBlock blockKind = "thinking"
	callBlock     blockKind = "call"
)

// WithoutReasoning returns m without its thinking, and without the signatures and item ids
// that depend on it.
func (m Message) WithoutReasoning() Message {
	var kept []Block
	for _, b := range m.State.Blocks {
		if b.Kind != thinkingBlock {
			kept = append(kept, Block{Kind: b.Kind, Size: b.Size, Phase: b.Phase})
		}
	}
	m.Thinking, m.State, m.Calls = "", State{Blocks: kept}, slices.Clone(m.Calls)
	for i := range m.Calls {
		m.Calls[i].Signature = nil
	}
	return m
}

// A part is a block with its content.
type part struct {
	Block
	text string
	call Call
}

// parts returns an assistant's message in the order that it was written. It may end with
// a call or a text, but not with thinking, which every server refuses.
func (m Message) parts() (parts []part) {
	left := map[blockKind]string{textBlock: m.Text, thinkingBlock: m.Thinking}
	calls, end := m.Calls, 0
	for _, b := range m.blocks() {
		p := part{Block: b}
		if b.Kind != callBlock {
			p.text, left[b.Kind] = left[b.Kind][:b.Size], left[b.Kind][b.Size:]
		} else if len(calls) > 0 {
			p.call, calls = calls[0], calls[1:]
		} else {
			continue // The turn was stopped before this call.
		}
		if b.Kind == textBlock && blank(p.text) {
			continue
		}
		if parts = append(parts, p); b.Kind != thinkingBlock {
			end = len(parts)
		}
	}
	return parts[:end]
}

// blocks returns blocks that cover the message. The stored ones do not if it was written by
// another model or has been changed, and then the order is thinking, text, calls.
func (m Message) blocks() []Block {
	blocks := slices.Clone(m.State.Blocks)
	for _, seal := range m.State.Seals {
		seal.Kind = thinkingBlock
		blocks = append(blocks, seal)
	}
	blocks = slices.DeleteFunc(blocks, func(b Block) bool {
		return b.Size < 0 || b.Size > maxReply || b.Kind != textBlock && b.Kind != thinkingBlock && b.Kind != callBlock
	})
	sizes, calls := map[blockKind]int{}, 0
	for _, b := range blocks {
		if sizes[b.Kind] += b.Size; b.Kind == callBlock {
			calls++
		}
	}
	for ; calls < len(m.Calls); calls++ {
		blocks = append(blocks, Block{Kind: callBlock})
	}
	if sizes[thinkingBlock] != len(m.Thinking) {
		blocks = slices.DeleteFunc(blocks, is(thinkingBlock))
	}
	if sizes[textBlock] != len(m.Text) {
		blocks = slices.DeleteFunc(blocks, is(textBlock))
		at := slices.IndexFunc(blocks, is(callBlock))
		if at < 0 {
			at = len(blocks)
		}
		blocks = slices.Insert(blocks, at, Block{Kind: textBlock, Size: len(m.Text)})
	}
	return blocks
}

func is(kind blockKind) func(Block) bool {
	return func(b Block) bool { return b.Kind == kind }
}
