// Package provider talks to model servers: OpenAI and the servers compatible with it,
// Anthropic and Gemini. Each API is a dialect: the few fields of its wire format that
// Berth uses, as structs, and a function that takes in one event of its stream.
//
// A request is repeated only in another form, which the server has asked for. Whatever else
// goes wrong is an [*Error] that says why, and whether another attempt may help. A stream
// that does not end with a finish that means "done" is never a success.
package provider

import (
	"time"

	"github.com/berth/berth/pkg/contract"
)

// An Endpoint is a server, and how to be let in. Nothing else, the process's environment
// included, decides where a request goes or which key it carries.
type Endpoint struct {
	// Name stands for the server in errors.
	Name string
	// Protocol is one of contract's. Any other is taken to be OpenAI-compatible.
	Protocol string
	// Style is "responses" or "chat_completions" to choose between OpenAI's APIs, or empty.
	Style string
	// BaseURL is as the user typed it, or empty for the vendor's own server.
	BaseURL string
	Key     string
	// Patience is how long the server may send nothing. Zero means three minutes.
	Patience time.Duration
}

// A Request asks for one reply.
type Request struct {
	Model  string
	System string
	// Messages take turns, from a user's on, but that an assistant's message with calls is
	// followed by another assistant's message or by the reply. None is empty.
	Messages []Message
	Tools    []contract.Tool
	Thinking contract.ThinkingLevel
	// Levels are the thinking levels that the model has, or nil if they are not known.
	// Thinking falls to the nearest of them.
	Levels []contract.ThinkingLevel
	// MaxTokens and Temperature are left to the server when zero.
	MaxTokens   int
	Temperature float64
	// CacheKey is shared by the requests that start alike. With none, nothing is cached.
	CacheKey string
}

// A Message is the user's or the assistant's.
type Message struct {
	Role   contract.Role
	Text   string
	Images []Image
	PDFs   []PDF
	// Thinking and its State may go back only to the model that they came from.
	Thinking string
	State    State
	Calls    []Call
}

// An Image is a picture in a user's message or in a tool's result.
type Image struct {
	MediaType string
	Data      []byte
}

// A PDF is a document in a user's message.
type PDF struct {
	Name string
	Data []byte
}

// A Call is a tool call. In a request it carries its result, so that none can lack one.
type Call struct {
	ID   string
	Name string
	// Args is a JSON object in a request. In a reply it is whatever the model wrote.
	Args string
	// Signature is what the server wants back with this call.
	Signature []byte
	Result    string
	Images    []Image
	Failed    bool
}

// A Sink takes a reply's text as it arrives.
type Sink interface {
	AddText(delta string)
	AddThinking(delta string)
}

// A Reply is a reply that reached its end. Beside an error, it has only the text so far and the usage.
type Reply struct {
	// Text and Thinking are all that the sink was given.
	Text, Thinking string

	State State
	Calls []Call
	// Usage is nil if the server gave none. Its total is the whole context, cache included.
	Usage *contract.Usage
	// Truncated says that the output limit ended the reply, perhaps inside its last call.
	Truncated bool
}
