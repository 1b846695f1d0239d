package acptest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/pkg/contract"
)

// AddText implements [provider.Sink].
func (s *session) AddText(delta string) {
	s.said.WriteString(delta)
	s.send(sdk.UpdateAgentMessageText(delta))
}

// AddThinking implements [provider.Sink].
func (s *session) AddThinking(delta string) { s.send(sdk.UpdateAgentThoughtText(delta)) }

// prompt runs a turn.
func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (any, *sdk.RequestError) {
	prompt := messageOf(blocks)
	done := sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: &sdk.Usage{}}
	if line, fails := strings.CutPrefix(prompt.Text, "/fail "); fails && len(blocks) == 1 {
		fmt.Print(line)
		return nil, sdk.NewInternalError(nil)
	}
	if s.command(strings.TrimSpace(prompt.Text)) {
		return done, nil
	}
	s.remember(prompt)
	endpoint := provider.Endpoint{Name: "model", Protocol: "openai", BaseURL: os.Getenv("OPENAI_BASE_URL")}
	for {
		s.said.Reset()
		request := provider.Request{Model: "scripted", Messages: s.history, Tools: []contract.Tool{{Name: "Write", Parameters: json.RawMessage(`{"type":"object"}`)}}}
		reply, err := new(provider.Client).Stream(ctx, endpoint, request, s)
		if u := reply.Usage; u != nil {
			done.Usage.InputTokens, done.Usage.OutputTokens = done.Usage.InputTokens+u.InputTokens, done.Usage.OutputTokens+u.OutputTokens
			s.send(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{Used: u.TotalTokens, Size: 100_000, Cost: &sdk.Cost{Amount: s.cost(), Currency: "USD"}}})
		}
		for i := range reply.Calls {
			reply.Calls[i].Result = s.call(ctx, reply.Calls[i])
		}
		if s.said.Len()+len(reply.Calls) > 0 {
			s.remember(provider.Message{Role: contract.RoleAssistant, Text: s.said.String(), Calls: reply.Calls})
		}
		switch {
		case ctx.Err() != nil:
			done.StopReason = sdk.StopReasonCancelled
		case err != nil:
			return nil, sdk.NewInternalError(err.Error())
		case reply.Truncated:
			done.StopReason = sdk.StopReasonMaxTokens
		case len(reply.Calls) > 0:
			continue
		}
		return done, nil
	}
}

// cost is a cent for each reply, with the one that has just come.
func (s *session) cost() float64 {
	replies := 1
	for _, m := range s.history {
		if m.Role == contract.RoleAssistant {
			replies++
		}
	}
	return float64(replies) / 100
}

func messageOf(blocks []sdk.ContentBlock) provider.Message {
	m := provider.Message{Role: contract.RoleUser}
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			m.Text += block.Text.Text + "\n"
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			m.Text += block.Resource.Resource.TextResourceContents.Text + "\n"
		case block.ResourceLink != nil:
			m.Text += block.ResourceLink.Uri + "\n"
		case block.Image != nil:
			data, _ := base64.StdEncoding.DecodeString(block.Image.Data)
			m.Images = append(m.Images, provider.Image{MediaType: block.Image.MimeType, Data: data})
		}
	}
	return m
}

// command reports whether a prompt was one of the agent's commands, which it has then run.
func (s *session) command(prompt string) bool {
	name, argument, _ := strings.Cut(prompt, " ")
	count, _ := strconv.Atoi(argument)
	switch name {
	case "/status":
		s.AddText(fmt.Sprintf("Mode %s, model %s.", s.mode, s.model))
		for _, server := range s.servers {
			if server.Stdio != nil {
				s.AddText(fmt.Sprintf(" Server %s %s.", server.Stdio.Name, server.Stdio.Args))
			}
		}
	case "/free":
		s.mode = "free"
		s.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: "free"}})
		s.AddText("Free.")
	case "/env":
		s.AddText(argument + "=" + os.Getenv(argument))
	case "/pid":
		s.AddText(strconv.Itoa(os.Getpid()))
	case "/burst":
		for range count {
			s.AddText("x")
		}
	case "/clock":
		for range count {
			<-time.After(20 * time.Millisecond)
			s.AddText(fmt.Sprint(time.Now().UnixNano(), " "))
		}
	case "/crash":
		s.AddText("So far")
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(3)
	case "/hang":
		s.AddText("Wait")
		<-time.After(time.Hour)
	default:
		return false
	}
	return true
}

// call runs a tool, and returns its result. As with real agents, the first update says little.
func (s *session) call(ctx context.Context, c provider.Call) string {
	var args struct {
		Path, Content, Command string
		Todos                  []struct{ Content, Status string }
	}
	_ = json.Unmarshal([]byte(c.Args), &args)
	id, path := sdk.ToolCallId(c.ID), filepath.Join(s.dir, args.Path)
	details := []sdk.ToolCallUpdateOpt{sdk.WithUpdateRawInput(json.RawMessage(c.Args))}
	var run func() ([]byte, error)
	switch c.Name {
	case "TodoWrite":
		entries := []sdk.PlanEntry{}
		for _, todo := range args.Todos {
			entries = append(entries, sdk.PlanEntry{Content: todo.Content, Status: sdk.PlanEntryStatus(todo.Status), Priority: "medium"})
		}
		s.send(sdk.UpdatePlan(entries...))
		return "Noted."
	case "Write":
		diff := sdk.ToolDiffContent(args.Path, args.Content)
		if old, err := os.ReadFile(path); err == nil {
			diff.Diff.OldText = new(string(old))
		}
		details = append(details, sdk.WithUpdateKind(sdk.ToolKindEdit), sdk.WithUpdateContent([]sdk.ToolCallContent{diff}))
		run = func() ([]byte, error) { return nil, os.WriteFile(path, []byte(args.Content), 0o600) }
	case "Read":
		details = append(details, sdk.WithUpdateKind(sdk.ToolKindRead), sdk.WithUpdateLocations([]sdk.ToolCallLocation{{Path: path}}))
		run = func() ([]byte, error) { return os.ReadFile(path) }
	case "Proceed":
		details = append(details, sdk.WithUpdateKind(sdk.ToolKindSwitchMode))
		run = func() ([]byte, error) { return nil, nil }
	case "Bash":
		details = append(details, sdk.WithUpdateKind(sdk.ToolKindExecute))
		cmd := exec.CommandContext(ctx, "sh", "-c", args.Command)
		cmd.Dir, cmd.WaitDelay, run = s.dir, time.Second, cmd.CombinedOutput
	default:
		s.send(json.RawMessage(c.Args))
		return "Sent."
	}
	s.send(sdk.StartToolCall(id, c.Name))
	s.send(sdk.UpdateToolCall(id, details...))
	output, err := []byte(nil), errors.New("the user refused")
	if c.Name == "Read" || s.mode == "free" || s.allowed(ctx, id) {
		output, err = run()
	}
	end := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)}
	if err != nil {
		output, end[0] = append(output, err.Error()...), sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)
	}
	if len(output) > 0 {
		end = append(end, sdk.WithUpdateContent([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(string(output)))}))
	}
	s.send(sdk.UpdateToolCall(id, end...))
	return "Result: " + string(output)
}

func (s *session) allowed(ctx context.Context, id sdk.ToolCallId) bool {
	answer, err := sdk.SendRequest[sdk.RequestPermissionResponse](s.conn, ctx, sdk.ClientMethodSessionRequestPermission, sdk.RequestPermissionRequest{
		SessionId: s.id, ToolCall: sdk.ToolCallUpdate{ToolCallId: id},
		Options: []sdk.PermissionOption{
			{OptionId: "1", Name: "Always", Kind: sdk.PermissionOptionKindAllowAlways},
			{OptionId: "2", Name: "No", Kind: sdk.PermissionOptionKindRejectOnce},
			{OptionId: "3", Name: "Yes", Kind: sdk.PermissionOptionKindAllowOnce},
		},
	})
	return err == nil && answer.Outcome.Selected != nil && answer.Outcome.Selected.OptionId == "3"
}
