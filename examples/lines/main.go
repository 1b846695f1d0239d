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
	fmt.Fprintln(out, "Type a prompt, or /new, /stop, /allow, /deny or /quit.")

	win := host.Bench.NewWindow(host.Launch.Group)
	p := &printer{out: out, printed: map[string]int{}}
	for {
		select {
		case line, ok := <-lines:
			if !ok || obey(win, line) == contract.ActionQuit {
				return nil
			}
		case <-win.Changed():
		case <-ctx.Done():
			return nil
		}
		p.print(win.Frame())
	}
}

func obey(win *contract.Window, line string) contract.Action {
	frame := win.Frame()
	switch open := frame.Transcript.Approvals; {
	case line == "/stop":
		win.Stop()
	case line == "/allow" && len(open) > 0:
		win.Answer(open[0].RequestID, contract.AllowOnce)
	case line == "/deny" && len(open) > 0:
		win.Answer(open[0].RequestID, contract.Deny)
	case strings.HasPrefix(line, "/"):
		name, argument, _ := strings.Cut(line[1:], " ")
		return win.Run(name, argument)
	default:
		win.SetDraft(line)
		return win.Send()
	}
	return ""
}

// A printer prints what is new in each frame.
type printer struct {
	out     io.Writer
	view    int
	note    *contract.Note
	printed map[string]int // how many bytes of each message or request
}

func (p *printer) print(frame contract.Frame) {
	if frame.View != p.view && frame.Task != nil {
		fmt.Fprintf(p.out, "\n== %s ==\n", contract.PrintableLine(frame.Task.Title))
		clear(p.printed)
	}
	for _, m := range frame.Transcript.Messages {
		switch done := m.Status != contract.MessageRunning; {
		case m.Role == contract.RoleAssistant && !done:
			p.extend(m.ID, m.Content)
		case m.Role == contract.RoleAssistant:
			p.extend(m.ID, strings.TrimRight(m.Content+"\n"+m.Trouble(), "\n")+"\n")
		case m.Role == contract.RoleTool && done:
			card := m.Card()
			p.extend(m.ID, fmt.Sprintf("[%s %s: %s]\n", card.Tool, card.Subject, card.Summary))
		}
	}
	for _, r := range frame.Transcript.Approvals {
		p.extend(r.RequestID, fmt.Sprintf("%s %s: /allow or /deny?\n", r.ToolName, cmp.Or(r.Command, r.Path)))
	}
	if frame.Note != p.note && frame.Note != nil {
		fmt.Fprintln(p.out, contract.Printable(frame.Note.Text))
	}
	p.view, p.note = frame.View, frame.Note
}

// extend prints the end of a text that only grows. Printable disarms escape sequences in it.
func (p *printer) extend(id, text string) {
	if done := p.printed[id]; done < len(text) {
		fmt.Fprint(p.out, contract.Printable(text[done:]))
		p.printed[id] = len(text)
	}
}
