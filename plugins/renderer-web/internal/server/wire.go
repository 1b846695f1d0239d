package server

import (
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// The messages of a tab's socket. The page has the same types in static/link.js.

// A hello is the page's first message.
type hello struct {
	Tab string `json:"tab"`
	// URL and Group are where the page was at the last update that it showed.
	URL   string         `json:"url"`
	Group contract.Group `json:"group"`
	// Ack is that update's.
	Ack int `json:"ack"`
	// Text is the composer as the intents leave it.
	Text string `json:"text"`
	// Unsaved and Home are what updates last gave the page to keep.
	Unsaved []unsaved `json:"unsaved"`
	Home    string    `json:"home"`
	// Outbox has the intents that the page has not been told are saved.
	Outbox []intent `json:"outbox"`
}

// An intent is one thing that the user did. Do names it, and says which fields count.
type intent struct {
	// Seq counts a tab's intents from 1. A message with none says that an update has been drawn.
	Seq   int    `json:"seq"`
	Do    string `json:"do"`
	ID    string `json:"id"`
	Value string `json:"value"`
	Index int    `json:"index"`
	// Before is what the composer held before the intent.
	Before string `json:"before"`
	// Rest is what follows the caret after an edit.
	Rest string `json:"rest"`
	Form form   `json:"form"`
}

func (in intent) on() bool { return in.Value == "true" }

func (in intent) group() contract.Group { return contract.Group(in.ID) }

// A form has the fields of the dialog that an intent came from.
type form struct {
	Text   string            `json:"text"`
	Values map[string]string `json:"values"`
	// Secrets are apart from the other values, so that the page never stores them.
	Secrets map[string]string `json:"secrets"`
}

// An update brings the page to the newest frame. What has not changed is left out.
type update struct {
	// Ack is the last intent that the update reflects, and Saved the last whose effect the host has.
	Ack   int          `json:"ack"`
	Saved int          `json:"saved"`
	Shell []view.Patch `json:"shell,omitempty"`
	Task  []view.Patch `json:"task,omitempty"`
	State *state       `json:"state,omitempty"`
	// Text is the composer's.
	Text *string `json:"text,omitempty"`
	// Unsaved is for the page to keep, and so is Home, the home's text while a task is shown.
	Unsaved []unsaved `json:"unsaved,omitzero"`
	Home    *string   `json:"home,omitempty"`
	// Next says what New Task would show, in the groups where that is not a blank task.
	Next map[contract.Group]destination `json:"next,omitzero"`
	effects
}

// A state is what the page needs of a frame that is not HTML.
type state struct {
	View        int    `json:"view"`
	URL         string `json:"url"`
	Title       string `json:"title"`
	Group       string `json:"group"`
	Home        bool   `json:"home"`
	HomeFiles   bool   `json:"homeFiles"`
	Running     bool   `json:"running"`
	Steers      bool   `json:"steers"`
	Detached    bool   `json:"detached"`
	Filter      string `json:"filter"`
	Searching   bool   `json:"searching"`
	Dialog      int    `json:"dialog"`
	Theme       string `json:"theme"`
	Alerts      bool   `json:"alerts"`
	EnterToSend bool   `json:"enterToSend"`
	MaxUpload   int    `json:"maxUpload"`
}

// A destination is a [contract.Destination] for the page.
type destination struct {
	Stay bool   `json:"stay"`
	Text string `json:"text"`
}

// effects are what the page does once.
type effects struct {
	Copy   string `json:"copy,omitempty"`
	Search bool   `json:"search,omitempty"`
	Alert  *alert `json:"alert,omitempty"`
}

// An alert is a browser notification.
type alert struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	URL   string `json:"url"`
}
