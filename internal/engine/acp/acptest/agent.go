// Package acptest is a small outside agent for tests. It speaks the Agent Client Protocol on
// stdio, and asks the modeltest server at OPENAI_BASE_URL what to say and do.
//
// Its tools are Write {path, content}, Read {path}, Bash {command}, TodoWrite {todos: [{content,
// status}]}, Proceed, which is a call that would switch its mode, and Update, whose arguments it
// sends as a session update. Its models are "small" and "large". Its modes are "default", which
// asks before Write, Bash and Proceed, and "free", in which it starts. It keeps its sessions in
// ~/.acptest. These prompts need no model:
//
//	/status      says its mode, its model and its MCP servers
//	/free        goes into that mode
//	/env NAME    says that variable
//	/pid         says its process id
//	/burst N     sends N chunks at once
//	/clock N     sends the time in nanoseconds, N times, 20 ms apart
//	/crash       exits in the middle of a reply
//	/fail LINE   prints the line outside the protocol, and fails with no reason
//	/hang        never answers, not even when it is cancelled
//
// Its arguments are quirks:
//
//	forgetful    cannot carry a session on
//	replays      has session/load, and no session/resume
//	modeless     has no modes, and never asks
//	stubborn     refuses to change its mode
//	noisy        prints rubbish before each message
//	loggedout    demands a login
//	modelless    lists no models
//	mute         never answers
//	dies         exits at once
package acptest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/pkg/contract"
)

// Flag is the first argument of a test binary that is to be the agent. Quirks follow it.
const Flag = "-acp-agent"

// Main serves and exits, if the process was started with [Flag]. Call it first in TestMain.
func Main() {
	if len(os.Args) > 1 && os.Args[1] == Flag {
		Serve(os.Args[2:]...)
		os.Exit(0)
	}
}

// Serve is the agent. It returns at the end of its input.
func Serve(quirks ...string) {
	a := &agent{quirks: quirks, sessions: map[sdk.SessionId]*session{}}
	var out io.Writer = os.Stdout
	switch {
	case a.is("dies"):
		fmt.Fprintln(os.Stderr, "no licence")
		os.Exit(2)
	case a.is("mute"):
		fmt.Fprintln(os.Stderr, "waiting for a lock")
		out = io.Discard
	case a.is("noisy"):
		out = noisy{}
	}
	a.mu.Lock()
	a.conn = sdk.NewConnection(a.handle, out, os.Stdin)
	a.conn.SetLogger(slog.New(slog.DiscardHandler))
	a.mu.Unlock()
	<-a.conn.Done()
}

type noisy struct{}

func (noisy) Write(p []byte) (int, error) {
	fmt.Print("\ufeffWorking!\n{\"level\":\"info\"}\n{\"jsonrpc\":\n42\n\xff\x00\n\x1b[2Jno line end")
	return os.Stdout.Write(p)
}

type agent struct {
	quirks []string
	conn   *sdk.Connection

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

type session struct {
	*agent
	id          sdk.SessionId
	dir         string
	mode, model string
	servers     []sdk.McpServer
	history     []provider.Message
	said        strings.Builder
	cancel      context.CancelFunc // guarded by agent.mu
}

// params has the members of every request that the agent takes.
type params struct {
	SessionID     sdk.SessionId
	Cwd           string
	MCPServers    []sdk.McpServer
	ModeID, Value string
	Prompt        []sdk.ContentBlock
}

func (a *agent) is(quirk string) bool { return slices.Contains(a.quirks, quirk) }

func (a *agent) handle(ctx context.Context, method string, raw json.RawMessage) (any, *sdk.RequestError) {
	var p params
	if err := json.Unmarshal(raw, &p); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch method {
	case sdk.AgentMethodInitialize:
		can := sdk.AgentCapabilities{LoadSession: !a.is("forgetful"), PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true}}
		if can.LoadSession && !a.is("replays") {
			can.SessionCapabilities.Resume = &sdk.SessionResumeCapabilities{}
		}
		return sdk.InitializeResponse{ProtocolVersion: sdk.ProtocolVersionNumber, AgentCapabilities: can}, nil
	case sdk.AgentMethodSessionNew, sdk.AgentMethodSessionLoad, sdk.AgentMethodSessionResume:
		return a.open(method, p)
	}
	s := a.sessions[p.SessionID]
	switch {
	case s == nil:
		return nil, sdk.NewInvalidParams("no such session")
	case method == sdk.AgentMethodSessionSetMode && !a.is("stubborn"):
		s.mode = p.ModeID
		return sdk.SetSessionModeResponse{}, nil
	case method == sdk.AgentMethodSessionSetConfigOption:
		s.model = p.Value
		return sdk.SetSessionConfigOptionResponse{ConfigOptions: s.options()}, nil
	case method == sdk.AgentMethodSessionCancel:
		s.cancel()
		return nil, nil
	case method == sdk.AgentMethodSessionPrompt:
		ctx, s.cancel = context.WithCancel(ctx)
		a.mu.Unlock()
		defer a.mu.Lock()
		return s.prompt(ctx, p.Prompt)
	}
	return nil, sdk.NewMethodNotFound(method)
}

func (a *agent) open(method string, p params) (any, *sdk.RequestError) {
	if a.is("loggedout") {
		return nil, sdk.NewAuthRequired(nil)
	}
	s := &session{agent: a, id: p.SessionID, dir: p.Cwd, mode: "free", model: "small", servers: p.MCPServers, cancel: func() {}}
	if method == sdk.AgentMethodSessionNew {
		s.id = sdk.SessionId(rand.Text())
	} else if data, err := os.ReadFile(s.file()); err != nil || json.Unmarshal(data, &s.history) != nil {
		return nil, sdk.NewInvalidParams("no such session")
	}
	a.sessions[s.id] = s
	if method == sdk.AgentMethodSessionLoad {
		for _, m := range s.history {
			s.send(sdk.UpdateAgentMessageText(m.Text))
		}
	}
	s.send(json.RawMessage(`{"sessionUpdate":"available_commands_update","availableCommands":[
		{"name":"status","description":"Say the mode and the model"},
		{"name":"env","description":"Say a variable","input":{"hint":"NAME"}}]}`))
	opened := sdk.NewSessionResponse{SessionId: s.id, ConfigOptions: s.options()}
	if !a.is("modeless") {
		opened.Modes = &sdk.SessionModeState{CurrentModeId: "free", AvailableModes: []sdk.SessionMode{{Id: "default", Name: "Careful"}, {Id: "free", Name: "Free"}}}
	}
	return opened, nil
}

func (s *session) options() []sdk.SessionConfigOption {
	models := sdk.SessionConfigSelectOptionsUngrouped{{Value: "small", Name: "Small"}, {Value: "large", Name: "Large"}}
	if s.is("modelless") {
		models = models[:0]
	}
	option := sdk.NewSessionConfigOptionSelect(sdk.SessionConfigValueId(s.model), sdk.SessionConfigSelectOptions{Ungrouped: &models})
	option.Select.Id, option.Select.Name, option.Select.Category = "model", "Model", new(sdk.SessionConfigOptionCategoryModel)
	return []sdk.SessionConfigOption{option}
}

func (s *session) file() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".acptest", string(s.id))
}

// remember adds to the history, on disk too. A failure shows when the session is carried on.
func (s *session) remember(m provider.Message) {
	if n := len(s.history); m.Role == contract.RoleUser && n > 0 && (s.history[n-1].Role == contract.RoleUser || len(s.history[n-1].Calls) > 0) {
		s.history = append(s.history, provider.Message{Role: contract.RoleAssistant, Text: "(broke off)"})
	}
	s.history = append(s.history, m)
	data, _ := json.Marshal(s.history)
	_ = os.MkdirAll(filepath.Dir(s.file()), 0o700)
	_ = os.WriteFile(s.file(), data, 0o600)
}

func (s *session) send(update any) {
	_ = s.conn.SendNotification(context.Background(), sdk.ClientMethodSessionUpdate, struct {
		SessionID sdk.SessionId `json:"sessionId"`
		Update    any           `json:"update"`
	}{s.id, update})
}
