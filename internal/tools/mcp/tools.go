package mcp

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/client"
	"github.com/berth/berth/pkg/contract"
)

// Tools implements [tools.Source]. It starts the servers side by side, and waits only a little for
// any of them: the tools of one that comes later join the turn then. Its error has a line for
// each server whose tools are missing against the user's wish.
func (s *Service) Tools(ctx context.Context, task tools.Task) ([]tools.Tool, error) {
	if task.Session.Group == contract.Temporary {
		return nil, nil // such a task is offered no tools
	}
	p := placeOf(task)
	all := s.entries(p)
	entries := usable(all)
	for _, e := range entries {
		e.server.wake(p)
	}
	for _, e := range entries {
		e.server.settle(ctx)
	}
	var set []tools.Tool
	groups, search := s.offer(task, entries)
	for _, group := range groups {
		set = append(set, group.tools...)
	}
	return append(set, search...), missing(all)
}

func missing(entries []entry) error {
	var faults []error
	for _, e := range entries {
		status := e.status()
		if status.State == contract.MCPStarting {
			status.Problem = "it was still starting"
		}
		if status.Problem != "" && status.Tools == 0 && status.State != contract.MCPNeedsTrust {
			faults = append(faults, fmt.Errorf("no tools from the MCP server %s: %s (see /mcp)", e.name, contract.PrintableLine(status.Problem)))
		}
	}
	return errors.Join(faults...)
}

// toolsOf returns a server's tools as Berth's.
func (s *Service) toolsOf(e entry) (set tools.Set) {
	listing := e.server.offers()
	for _, t := range listing.Tools {
		set = append(set, s.tool(e, t))
	}
	if len(listing.Resources)+len(listing.Templates) > 0 {
		set, _ = tools.Gather(context.Background(), tools.Task{}, set, tools.Set{s.resourceTool(e)}) // a tool of its own by that name wins
	}
	if len(set) > 0 && listing.Instructions != "" {
		set[0].Description += fmt.Sprintf("\n\nThe server %s says of all its tools:\n%s", e.slug, listing.Instructions)
	}
	return set
}

var notInToolName = regexp.MustCompile(`[^\w-]`)

// toolName returns a name that every model server takes. One that had to change ends with a hash,
// and so stays apart from the others.
func toolName(slug, tool string) string {
	const maxName = 64
	name := "mcp__" + slug + "__" + tool
	if len(name) > maxName || notInToolName.MatchString(name) {
		return fmt.Sprintf("%.57s_%.6s", notInToolName.ReplaceAllString(name, "_"), digest(tool))
	}
	return name
}

// effect is that of a call which, by the server's word, only reads or does more.
func (u setup) effect(readOnly bool) tools.Effect {
	if readOnly && u.believed {
		return tools.Read
	}
	return tools.Exec
}

func (s *Service) tool(e entry, t client.Tool) tools.Tool {
	name, effect := toolName(e.slug, t.Name), e.effect(t.ReadOnly)
	return tools.Tool{
		Tool:   contract.Tool{Name: name, Description: t.Description, Parameters: t.Schema, Risk: effect.Risk()},
		Effect: effect,
		Prepare: func(_ context.Context, call tools.Call) (tools.Action, error) {
			args := gjson.ParseBytes(call.Args)
			if !args.IsObject() {
				return tools.Action{}, tools.CodeInvalid.Errorf("the arguments must be a JSON object")
			}
			return s.action(e, call, subjectOf(args), "call "+t.Name, t.ReadOnly, func(ctx context.Context, conn *client.Conn) (tools.Result, error) {
				result, err := conn.CallTool(ctx, t.Name, call.Args, client.Watcher{Progress: progressTo(call.Output), Ask: s.asker(e, name, call)})
				if err != nil {
					return tools.Result{}, err
				}
				return resultOf(result, call), nil
			}), nil
		},
	}
}

// action is a call's work on a server. doing says what that is, such as "call search".
func (s *Service) action(e entry, call tools.Call, subject, doing string, readOnly bool, work func(context.Context, *client.Conn) (tools.Result, error)) tools.Action {
	reason := fmt.Sprintf("This would %.200s on the MCP server %s.", doing, e.name)
	if readOnly {
		reason += " The server says that it only reads: /mcp can take its word for that."
	}
	return tools.Action{Subject: subject, Access: tools.Access{Reason: reason}, Run: func(ctx context.Context) (result tools.Result, err error) {
		p := placeOf(call.Task)
		s.entries(p) // retires the server if its trust or its settings went while the turn ran
		err = e.server.use(ctx, p, func(conn *client.Conn) (err error) {
			result, err = work(ctx, conn)
			return err
		})
		if err == nil || ctx.Err() != nil {
			return result, err
		}
		code := tools.CodeFailed
		if errors.Is(err, client.ErrTimeout) {
			code = tools.CodeTimeout
		}
		return result, code.Errorf("the MCP server %s: %s", e.name, e.server.explain(err))
	}}
}

// subjectOf puts a call's arguments on one short line.
func subjectOf(args gjson.Result) string {
	var parts []string
	args.ForEach(func(name, value gjson.Result) bool {
		parts = append(parts, fmt.Sprintf("%.40s: %.80s", name, value))
		return len(parts) < 4
	})
	return strings.Join(strings.Fields(strings.Join(parts, ", ")), " ")
}

// progressTo shows progress as lines of a call's output, ever more sparsely so that they stay few.
func progressTo(output func(stream, chunk string)) func(*sdk.ProgressNotificationParams) {
	var next time.Time
	shown := 0
	return func(p *sdk.ProgressNotificationParams) {
		if output == nil || time.Now().Before(next) {
			return
		}
		next, shown = time.Now().Add(time.Duration(shown/10)*time.Second), shown+1
		amount := fmt.Sprintf("%.6g", p.Progress)
		if p.Total > 0 {
			amount = fmt.Sprintf("%.0f%%", 100*p.Progress/p.Total)
		}
		output("stdout", strings.TrimSpace(fmt.Sprintf("%s %.200s", amount, p.Message))+"\n")
	}
}
