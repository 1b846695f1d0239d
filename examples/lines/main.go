// Lines is a Berth renderer that reads lines and prints lines.
//
//	go build ./examples/lines && berth -r ./lines
//
// A line is a prompt, a !command, or a /command such as /new or /quit.
package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/plugin"
)

func main() { plugin.Serve(render) }

func render(ctx context.Context, host *plugin.Host) error {
	in, out, err := host.Terminal()
	if err != nil {
		return err
	}
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	fmt.Fprintln(out, "Type a prompt, or /new, /stop or /quit.")

	win := host.Bench.NewWindow(host.Launch.Group)
	var feed contract.Feed
	var asked *contract.PermissionRequest // the one that was printed last
	for {
		for _, entry := range feed.Next(win.Frame()) {
			show(out, entry)
			if entry.Request != nil && !entry.Gone {
				asked = entry.Request
			}
		}
		select {
		case line, ok := <-lines:
			if !ok {
				return nil
			}
			if action := obey(win, asked, line); action == contract.ActionQuit {
				return nil
			} else if action != "" {
				fmt.Fprintln(out, "This renderer has nothing to show for that.")
			}
		case <-win.Changed():
		case <-ctx.Done():
			return nil
		}
	}
}

// show prints an entry, and adds what only this renderer knows: how it looks, and what to type.
func show(out io.Writer, entry contract.FeedEntry) {
	switch {
	case entry.Kind == contract.FeedView:
		fmt.Fprint(out, "\n== ", cmp.Or(entry.Text, "Home\n"))
	case entry.Kind != contract.FeedThinking:
		fmt.Fprint(out, entry.Text)
	}
	switch {
	case entry.Gone:
	case entry.Kind == contract.FeedDialog: // without UseDialogs, that is a rewind's preview
		fmt.Fprintln(out, "/confirm goes ahead.")
	case entry.Kind == contract.FeedPlan:
		fmt.Fprintln(out, "Answer in another window.")
	case entry.Request != nil && entry.Request.Dialog != nil:
		fmt.Fprintln(out, "Answer in another window, or decline with /deny.")
	case entry.Request != nil:
		for _, answer := range entry.Request.AllAnswers() {
			fmt.Fprintf(out, "  /%-15s %s\n", answer.Decision, contract.PrintableLine(answer.Label))
		}
	}
}

func obey(win *contract.Window, asked *contract.PermissionRequest, line string) contract.Action {
	if asked != nil {
		for _, answer := range asked.AllAnswers() {
			if line == "/"+string(answer.Decision) && (asked.Dialog == nil || answer.Decision == contract.Deny) {
				win.Answer(asked.RequestID, answer.Decision)
				return ""
			}
		}
	}
	switch {
	case line == "/stop":
		win.Stop()
	case line == "/confirm":
		win.ConfirmRewind()
	case strings.HasPrefix(line, "/"):
		name, argument, _ := strings.Cut(line[1:], " ")
		return win.Run(name, argument)
	default:
		win.SetDraft(line)
		return win.Send()
	}
	return ""
}
