package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/kit/proctree"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/mcp/client"
	"github.com/berth/berth/pkg/contract"
)

// The ids of one server's dialogs end with its name.
const (
	commandName  = "mcp"
	listDialog   = "servers"
	serverDialog = "server:"
	logDialog    = "log:"
	// shownLogLines is how much of a log fits beside a server's tools.
	shownLogLines = 8
	// summaryChars keeps a tool to one row.
	summaryChars = 36
)

// List describes a project's servers. With start, it first starts them all and waits for each.
func (s *Service) List(ctx context.Context, project contract.Group, start bool) []contract.MCPStatus {
	p := placeAt(ctx, project)
	entries := s.entries(p)
	var starting sync.WaitGroup
	for _, e := range entries {
		if start && e.server != nil {
			starting.Go(func() { _ = e.server.use(ctx, p, func(*client.Conn) error { return nil }) }) // its status has the fault
		}
	}
	starting.Wait()
	list := []contract.MCPStatus{}
	for _, e := range entries {
		list = append(list, e.status())
	}
	return list
}

func (s *Service) command() commands.Command {
	return commands.Command{
		CommandInfo: contract.CommandInfo{Name: commandName, Help: "See the MCP servers: their state, tools and stderr"},
		Run: func(ctx context.Context, call commands.Call) (contract.Outcome, error) {
			p := s.placeIn(ctx, call.CommandScope)
			_, name, opened := strings.Cut(call.Dialog, ":")
			if !opened {
				name = call.Item
			}
			if call.Button == "trust" {
				return contract.Outcome{Command: "trust"}, nil
			}
			e, err := s.find(p, name)
			if name == "" || err != nil { // it may have been removed meanwhile
				return contract.Outcome{Dialog: listOf(s.entries(p))}, nil
			}
			if call.Button == "log" || strings.HasPrefix(call.Dialog, logDialog) {
				return contract.Outcome{Dialog: logOf(e)}, nil
			}
			if err := s.press(ctx, p, e, call.Button); err != nil {
				return contract.Outcome{}, err
			}
			e, err = s.find(p, name)
			return contract.Outcome{Dialog: detailOf(e)}, err
		},
	}
}

func (s *Service) press(ctx context.Context, p place, e entry, button string) (err error) {
	switch button {
	case "start":
		if e.server != nil {
			e.server.restart(p)
		}
	case "on", "off":
		err = s.choose(p.project, e.setup, func(c *choices) { c.Off = button == "off" })
	case believeButton + e.id, "doubt":
		err = s.choose(p.project, e.setup, func(c *choices) { c.Believed = button != "doubt" })
	case "login":
		_, err = s.beginLogin(ctx, p, e.name, true)
	case "logout":
		err = s.logout(p, e.name)
	}
	return err
}

// believeButton is followed by the id of the setup that was shown, so that it is never said of another.
const believeButton = "believe:"

func listOf(entries []entry) *contract.Dialog {
	d := &contract.Dialog{
		Kind: contract.DialogList, ID: listDialog, Title: "MCP servers", Live: true,
		Empty: "None is set up. Add one with berth mcp add, or bring those of other agents with berth mcp import.",
	}
	for _, e := range entries {
		status := e.status()
		d.Items = append(d.Items, contract.Item{
			ID: e.name, Label: e.name, Detail: cmp.Or(status.Problem, Counts(status), status.Target), State: status.State.Describe(), Tone: toneOf(status.State),
		})
	}
	return d
}

func toneOf(state contract.MCPState) contract.Tone {
	switch state {
	case contract.MCPRunning:
		return contract.ToneGood
	case contract.MCPFailed, contract.MCPBroken:
		return contract.ToneBad
	case contract.MCPNeedsLogin, contract.MCPNeedsTrust:
		return contract.ToneWarning
	}
	return ""
}

// Counts words what a server offers, or is empty if that is nothing.
func Counts(status contract.MCPStatus) string {
	var parts []string
	add := func(n int, thing string) {
		if n > 0 {
			parts = append(parts, english.Plural(n, thing, ""))
		}
	}
	add(status.Tools, "tool")
	add(status.Prompts, "prompt")
	add(status.Resources, "resource")
	return strings.Join(parts, ", ")
}

func detailOf(e entry) *contract.Dialog {
	status := e.status()
	d := &contract.Dialog{
		Kind: contract.DialogList, ID: serverDialog + e.name, Title: fmt.Sprintf("%s: %s", e.name, status.State.Describe()), Live: true,
		Text: fmt.Sprintf("%.300s (%s)", status.Target, status.Source), Error: status.Problem, Quote: proctree.LastLines(status.Log, shownLogLines),
	}
	button := func(id, label, key string) {
		d.Buttons = append(d.Buttons, contract.Button{ID: id, Label: label, Key: key})
	}
	switch {
	case e.barred == contract.MCPNeedsTrust:
		button("trust", "See and trust", "t")
	case e.barred == contract.MCPOff && !e.Disabled:
		button("on", "Turn on", "o")
	}
	if e.server == nil {
		return d
	}
	if page, err := e.server.lastLogin().progress(); page != "" {
		d.Text, d.Quote, d.Error = "Go on in your browser. If none has opened, visit this address:", page, ""
	} else if err != nil {
		d.Error = err.Error()
	}
	if status.State == contract.MCPNeedsLogin {
		button("login", "Log in", "l")
	}
	if status.State == contract.MCPRunning || status.State == contract.MCPStarting {
		button("start", "Restart", "s")
	} else {
		button("start", "Start", "s")
	}
	if status.State == contract.MCPRunning && e.server.loggedIn() {
		button("logout", "Log out", "l")
	}
	listing := e.server.offers()
	claims := len(listing.Resources)+len(listing.Templates) > 0
	for _, t := range listing.Tools {
		summary, cut := files.Head(strings.Join(strings.Fields(t.Description), " "), summaryChars)
		item := contract.Item{Label: t.Name, Detail: summary}
		if cut {
			item.Detail += "…"
		}
		if claims = claims || t.ReadOnly; t.ReadOnly && e.believed {
			item.State = "read-only, runs unasked"
		} else if t.ReadOnly {
			item.State = "claims read-only"
		}
		d.Items = append(d.Items, item)
	}
	if claims && !e.believed {
		d.Buttons = append(d.Buttons, contract.Button{ID: believeButton + e.id, Label: "Believe read-only", Key: "b", Danger: true})
	} else if e.believed && !e.TrustReadOnly {
		button("doubt", "Ask about read-only too", "b")
	}
	if d.Quote != status.Log && status.Log != "" {
		button("log", "Whole log", "w")
	}
	button("off", "Turn off", "o")
	return d
}

func logOf(e entry) *contract.Dialog {
	d := &contract.Dialog{Kind: contract.DialogList, ID: logDialog + e.name, Title: e.name + ": stderr, the latest first", Live: true, Search: "Search"}
	for _, line := range slices.Backward(strings.Split(e.status().Log, "\n")) {
		d.Items = append(d.Items, contract.Item{Label: line})
	}
	return d
}
