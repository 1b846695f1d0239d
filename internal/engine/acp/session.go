package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

const (
	defaultStartTimeout = 90 * time.Second
	// methodSetModel came before config options. Gemini CLI has only this.
	methodSetModel = "session/set_model"
	// authRequired is the protocol's code for a missing login.
	authRequired = -32000
	// internalError is the protocol's message for a failure that it has no words for.
	internalError = "Internal error"
)

// A launch is all that an agent is started with.
type launch struct {
	agent
	// env is that of whoever asked.
	env     []string
	folder  string
	servers []sdk.McpServer
}

// identity differs between two launches if a process of the one will not do for the other.
func (l launch) identity() string {
	return string(plainjson.Raw([]any{l.name, l.table, l.folder, l.servers}))
}

// A session is an agent's process and its one conversation. A task has a process to itself, so
// that no fault of an agent reaches another task.
type session struct {
	launch
	*process
	id  sdk.SessionId
	can sdk.AgentCapabilities
	// listed is closed once the agent has listed its commands.
	listed chan struct{}
	// noticed has the agent's latest notices. Only the reader of updates uses it.
	noticed []string

	mu          sync.Mutex
	mode, model selector
	commands    []contract.CommandInfo
	// window is the size of the model's context in tokens, or 0.
	window int
	// run hears the agent during a prompt. What the agent sends at other times, such as the
	// replay of a session that it loads, goes into no transcript.
	run *run
}

// A selector is one of a session's settings.
type selector struct {
	// configID is empty if the setting has a method of its own.
	configID sdk.SessionConfigId
	current  string
	options  []contract.AgentOption
}

func (s selector) has(id string) bool {
	return slices.ContainsFunc(s.options, func(o contract.AgentOption) bool { return o.ID == id })
}

// opened is the result of session/new, session/load and session/resume.
type opened struct {
	SessionID     sdk.SessionId
	Modes         *sdk.SessionModeState
	ConfigOptions []sdk.SessionConfigOption
	Models        struct {
		CurrentModelID  string
		AvailableModels []struct{ ModelID, Name, Description string }
	}
}

// open starts an agent. It carries on the agent's session with the id earlier if there is one and
// the agent can, and otherwise begins a new one.
func (e *Engine) open(ctx context.Context, l launch, earlier sdk.SessionId) (*session, error) {
	path, err := l.program(l.env)
	if err != nil {
		return nil, err
	}
	s := &session{launch: l, listed: make(chan struct{})}
	cmd := &exec.Cmd{Path: path, Args: append([]string{path}, l.Args...), Dir: l.folder, Env: l.environment(l.env)}
	if s.process, err = start(e.life, cmd, s.updated, s.asked); err != nil {
		return nil, codeFailed.Errorf("%s could not be started: %v.", l.label, err)
	}
	e.processes.Go(func() { <-s.gone })
	ctx, cancel := s.promptly(ctx)
	defer cancel()
	if err = s.initialize(ctx, e.Version); err == nil {
		err = s.begin(ctx, earlier)
	}
	if err != nil {
		s.end(err)
		return nil, s.failure(err, "could not start")
	}
	// With no login opencode starts all the same, and then fails each prompt without saying why.
	if _, model := s.settings(); s.login != "" && model.current != "" && len(model.options) == 0 {
		s.close()
		return nil, codeLogin.Errorf("%s has no models, so it needs a login. %s", s.label, s.loginAdvice())
	}
	return s, nil
}

// promptly limits the wait for requests that need no model.
func (s *session) promptly(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := seconds(s.StartTimeout, defaultStartTimeout)
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("did not answer within %v (start_timeout in [agents.%s])", limit, s.name))
}

// initialize offers the agent no files and no terminals: it has its own.
func (s *session) initialize(ctx context.Context, version string) error {
	hello, err := request[sdk.InitializeResponse](ctx, s.process, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "berth", Version: version},
		ClientCapabilities: sdk.ClientCapabilities{Session: &sdk.ClientSessionCapabilities{Notices: &sdk.NoticeCapabilities{}}},
	})
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("speaks version %d of the Agent Client Protocol, and Berth version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	s.can = hello.AgentCapabilities
	return err
}

func (s *session) begin(ctx context.Context, earlier sdk.SessionId) error {
	servers := slices.DeleteFunc(append([]sdk.McpServer{}, s.servers...), func(server sdk.McpServer) bool { return !s.reaches(server) })
	if earlier != "" && (s.can.LoadSession || s.can.SessionCapabilities.Resume != nil) {
		method := sdk.AgentMethodSessionLoad
		if s.can.SessionCapabilities.Resume != nil {
			method = sdk.AgentMethodSessionResume
		}
		result, err := request[opened](ctx, s.process, method, sdk.LoadSessionRequest{SessionId: earlier, Cwd: s.folder, McpServers: servers, Meta: s.meta})
		if err == nil {
			s.id = earlier
			s.learn(result)
		}
		if _, refused := errors.AsType[*sdk.RequestError](err); !refused {
			return err
		}
	}
	result, err := request[opened](ctx, s.process, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: s.folder, McpServers: servers, Meta: s.meta})
	if err == nil && result.SessionID == "" {
		return errors.New("gave its session no id")
	}
	s.id = result.SessionID
	s.learn(result)
	return err
}

// learn takes in the modes and the models. Config options win over the older lists.
func (s *session) learn(o opened) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o.Modes != nil {
		s.mode = selector{current: string(o.Modes.CurrentModeId)}
		for _, m := range o.Modes.AvailableModes {
			s.mode.options = append(s.mode.options, optionOf(string(m.Id), m.Name, m.Description))
		}
	}
	if o.Models.AvailableModels != nil {
		s.model = selector{current: o.Models.CurrentModelID}
		for _, m := range o.Models.AvailableModels {
			s.model.options = append(s.model.options, optionOf(m.ModelID, m.Name, &m.Description))
		}
	}
	for _, option := range o.ConfigOptions {
		if option.Select == nil {
			continue
		}
		switch cmp.Or(string(valueOf(option.Select.Category)), string(option.Select.Id)) {
		case string(sdk.SessionConfigOptionCategoryMode):
			s.mode = selectorOf(option.Select)
		case string(sdk.SessionConfigOptionCategoryModel):
			s.model = selectorOf(option.Select)
		}
	}
}

func selectorOf(config *sdk.SessionConfigOptionSelect) selector {
	s, options := selector{configID: config.Id, current: string(config.CurrentValue)}, valueOf(config.Options.Ungrouped)
	for _, group := range valueOf(config.Options.Grouped) {
		options = append(options, group.Options...)
	}
	for _, o := range options {
		s.options = append(s.options, optionOf(string(o.Value), o.Name, o.Description))
	}
	return s
}

func optionOf(id, name string, description *string) contract.AgentOption {
	return contract.AgentOption{ID: id, Label: brief(cmp.Or(name, id)), Detail: brief(valueOf(description))}
}

// brief makes an agent's text fit one line of a list.
func brief(text string) string {
	return contract.PrintableLine(strings.Join(strings.Fields(fmt.Sprintf("%.200s", text)), " "))
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// settings returns the session's mode and model.
func (s *session) settings() (mode, model selector) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mode, s.model
}

// settle gives the session the mode and the model that the toolbar shows, or fails.
func (s *session) settle(ctx context.Context, wantMode, wantModel string) error {
	ctx, cancel := s.promptly(ctx)
	defer cancel()
	// The model goes first, because the modes may depend on it.
	if err := s.set(ctx, &s.model, "model", wantModel, methodSetModel); err != nil {
		return err
	}
	mode, _ := s.settings()
	wantMode = cmp.Or(wantMode, s.askingMode(mode.options), mode.current)
	if err := s.set(ctx, &s.mode, "mode", wantMode, sdk.AgentMethodSessionSetMode); err != nil {
		return err
	}
	if mode, _ = s.settings(); mode.current != wantMode {
		return codeFailed.Errorf("%s stayed in the mode %.80q, so it was sent nothing. Choose a mode with /mode.", s.label, mode.current)
	}
	return nil
}

func (s *session) set(ctx context.Context, setting *selector, noun, id, method string) error {
	s.mu.Lock()
	old := *setting
	s.mu.Unlock()
	if id == "" || id == old.current {
		return nil
	}
	if !old.has(id) {
		return codeFailed.Errorf("%s has no %s %.80q. Choose another with /%s.", s.label, noun, id, noun)
	}
	params := map[string]string{"sessionId": string(s.id), noun + "Id": id}
	if old.configID != "" {
		method, params = sdk.AgentMethodSessionSetConfigOption, map[string]string{"sessionId": string(s.id), "configId": string(old.configID), "value": id}
	}
	result, err := request[opened](ctx, s.process, method, params)
	if err != nil {
		return s.failure(err, fmt.Sprintf("would not take the %s %s, so it was sent nothing", noun, id))
	}
	s.mu.Lock()
	setting.current = id
	s.mu.Unlock()
	s.learn(result)
	return nil
}

// askingMode returns the mode in which the agent asks, or "" if Berth knows of none. It is the one
// for every permission mode: Berth then answers for the user where its own mode and rules allow.
func (a agent) askingMode(modes []contract.AgentOption) string {
	if i := slices.IndexFunc(a.asking, selector{options: modes}.has); i >= 0 {
		return a.asking[i]
	}
	return ""
}

// updated takes an update about the session itself, and gives any to the running turn.
func (s *session) updated(update gjson.Result) {
	kind := update.Get("sessionUpdate").Str
	if kind == "config_option_update" {
		s.learn(decode[opened](update))
	}
	s.mu.Lock()
	switch kind {
	case "current_mode_update":
		s.mode.current = update.Get("currentModeId").Str
	case "usage_update":
		s.window = int(max(0, update.Get("size").Int()))
	case "available_commands_update":
		if s.commands == nil {
			close(s.listed)
		}
		s.commands = commandsOf(decode[sdk.SessionAvailableCommandsUpdate](update))
	}
	r := s.run
	s.mu.Unlock()
	if r != nil {
		r.updated(kind, update)
	}
}

// decode returns as much of an update as can be read.
func decode[T any](update gjson.Result) (value T) {
	_ = json.Unmarshal([]byte(update.Raw), &value)
	return value
}

// asked answers the agent's requests.
func (s *session) asked(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var asking sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &asking); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	s.mu.Lock()
	r := s.run
	s.mu.Unlock()
	answer := sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
	if r != nil {
		answer.Outcome = r.approve(ctx, asking)
	}
	return answer, nil
}

// heardBy gives the agent's updates and requests to r, or to nobody.
func (s *session) heardBy(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run = r
}

// failure words the error of a [request] for the user. A refusal is said to mean what failed says.
func (s *session) failure(err error, failed string) error {
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	switch {
	case !refused:
		return codeFailed.Errorf("%s", tools.Paragraphs(fmt.Sprintf("%s %v.", s.label, err), s.lastWords()))
	case refusal.Code == authRequired:
		return codeLogin.Errorf("%s needs a login (%s). %s", s.label, reasonOf(refusal), s.loginAdvice())
	}
	return codeFailed.Errorf("%s", tools.Paragraphs(fmt.Sprintf("%s %s: %s", s.label, failed, reasonOf(refusal)), s.lastWords()))
}

// reasonOf finds the sentence in a refusal.
func reasonOf(refusal *sdk.RequestError) string {
	reason, data := strings.TrimPrefix(refusal.Message, internalError+": "), gjson.ParseBytes(refusal.Data)
	if detail := cmp.Or(data.Str, data.Get("details").Str, data.Get("message").Str, data.Get("error").Str); reason == internalError {
		reason = cmp.Or(detail, reason)
	} else if !strings.Contains(reason, detail) {
		reason += ": " + detail
	}
	return sentenceIn(reason)
}

// sentenceIn returns the message of a model server's error, which agents pass on as JSON, or else the text.
func sentenceIn(text string) string {
	if message := gjson.Get(text, "error.message").Str; message != "" && gjson.Valid(text) {
		text = message
	}
	return fmt.Sprintf("%.2000s", strings.TrimSpace(text))
}
