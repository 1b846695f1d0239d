package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

const (
	// cancelWait is how long an agent has to stop, before it is killed.
	cancelWait            = 3 * time.Second
	defaultSilenceTimeout = 10 * time.Minute
)

// A run is one turn of an outside agent.
type run struct {
	*Engine
	turn *engine.Turn
	task tools.Task
	// ctx ends when the turn is stopped, and when the agent has answered.
	ctx     context.Context
	session *session
	// approvals counts the agent's requests that are being answered.
	approvals sync.WaitGroup

	// mu guards the rest, which the agent's updates and requests change.
	mu sync.Mutex
	// over says that the agent is no longer heard.
	over    bool
	silence *time.Timer
	transcript
	// mode is the agent's, as the task last recorded it.
	mode string
	// denied says that a call was denied, after which some agents end their turn.
	denied bool
	// followUp is what the user said with a denial, which only a prompt can carry.
	followUp string
	// modelFailed says that the agent's further text is its model's error, which modelError collects.
	modelFailed bool
	modelError  string
	meter       meter
}

// Run implements [engine.Engine].
func (e *Engine) Run(ctx context.Context, turn *engine.Turn) error {
	r := &run{Engine: e, turn: turn, transcript: transcript{turn: turn, calls: map[sdk.ToolCallId]*call{}}}
	r.openReply()
	news, err := r.connect(ctx)
	if err == nil {
		err = r.answer(ctx, news)
	}
	if s := r.session; s != nil && (err == nil || ctx.Err() != nil) {
		e.keep(turn.Session.ID, s)
	} else if s != nil {
		s.close() // a retry then has a new process, with any new login or key
	}
	return err
}

// connect finds the task's agent or starts it, and returns what it has yet to hear.
func (r *run) connect(ctx context.Context) (n news, err error) {
	l, notices, err := r.launch()
	if err != nil {
		return n, err
	}
	if n, err = readNews(r.turn); err != nil {
		return n, err
	}
	if r.session = r.take(r.turn.Session.ID); r.session != nil && (r.session.id != n.memory.Session || r.session.identity() != l.identity()) {
		r.session.close()
		r.session = nil
	}
	if r.session == nil {
		if r.session, err = r.open(ctx, l, n.memory.Session); err != nil {
			return n, err
		}
		r.notices = append(notices, r.session.unreached()...)
	}
	s, fresh := r.session, r.session.id != n.memory.Session
	offer, err := r.note(s, r.turn.Session.Group, fresh)
	if err != nil {
		return n, err
	}
	if fresh {
		n.forget(s.id)
		if s.askingMode(offer.Modes) == "" {
			r.notices = append(r.notices, s.unaskedWarning())
		}
	}
	n.commands = offer.Commands
	model := r.turn.Session.AgentModel
	if !fresh { // a fresh session has the default, which the agent may since have renamed
		model = cmp.Or(model, offer.Model)
	}
	return n, s.settle(ctx, r.turn.Session.AgentMode, model)
}

// launch says how the task's agent is to be started now. In a task with no project, it works in the scratch folder.
func (r *run) launch() (l launch, notices []string, err error) {
	if l.agent, err = r.agent(r.turn.Session.Agent); err != nil {
		return l, nil, err
	}
	if r.task, err = r.Tools.Task(r.turn.Session.ID); err != nil {
		return l, nil, err
	}
	r.task.Env, l.env = r.turn.Peer.Env, r.turn.Peer.Env
	if scope := &r.task.Scope; scope.Project == "" {
		scope.Project = scope.Scratch
		err = os.MkdirAll(scope.Scratch, 0o700)
	} else {
		notices = l.passOn(r.Servers(r.task))
	}
	if err == nil {
		l.folder, err = r.task.Folder()
	}
	return l, notices, err
}

// answer has the agent answer the news, and stores how far it has heard.
func (r *run) answer(ctx context.Context, n news) error {
	s := r.session
	mode, model := s.settings()
	prompt := n.compose(r.turn, s, r.task.Scope.Scratch)
	r.mode, r.model, r.meter.before, r.notices = mode.current, model.current, n.memory.Cost, append(r.notices, prompt.notices...)
	r.openReply()
	// The files are recorded first, since the agent may change them without a word.
	if err := cmp.Or(r.turn.Sync(), context.Cause(ctx)); err != nil {
		return err
	}
	remember := func(rowID string, m memory) error {
		if prompt.partial { // the next prompt must bring what this one leaves out
			return nil
		}
		return r.turn.Remember(rowID, m)
	}
	if err := remember(n.lastID, memory{Session: s.id, Cost: n.memory.Cost}); err != nil {
		return err
	}
	reason, err := r.converse(ctx, prompt.blocks)
	_, refused := errors.AsType[*sdk.RequestError](err)
	heard := err == nil && ctx.Err() == nil || s.keepsFailed && (err == nil || refused)
	err = r.finish(cmp.Or(context.Cause(ctx), r.judge(reason, err, prompt.command)))

	var stored error
	switch after := (memory{Session: s.id, Cost: r.meter.total(), Sure: true}); {
	case contract.CodeOf(err) == codeLogin && r.lastID == "": // the prompt reached no model
		stored = remember(n.heardID, n.memory)
	case heard || r.lastID != "":
		stored = remember(cmp.Or(r.lastID, n.lastID), after)
	}
	_, noted := r.note(s, r.turn.Session.Group, false)
	return cmp.Or(err, stored, noted)
}

// converse sends a prompt, and then whatever the user says with a denial. It returns once the
// agent has ended its turn, and nothing more of it is heard.
func (r *run) converse(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	s := r.session
	var stopAsking context.CancelFunc
	r.ctx, stopAsking = context.WithCancel(ctx)
	r.mu.Lock()
	r.silence = time.AfterFunc(r.patience(), r.fellSilent)
	r.mu.Unlock()
	s.heardBy(r)
	defer func() {
		s.heardBy(nil)
		r.mu.Lock()
		r.over = true
		r.silence.Stop()
		r.mu.Unlock()
		stopAsking()
		r.approvals.Wait()
	}()
	for {
		response, err := s.prompt(ctx, blocks)
		r.mu.Lock()
		r.meter.add(response.Usage)
		words := r.followUp
		r.followUp = ""
		r.mu.Unlock()
		if words == "" || err != nil || ctx.Err() != nil {
			return response.StopReason, err
		}
		blocks = []sdk.ContentBlock{sdk.TextBlock(words)}
	}
}

// prompt waits for the end of the agent's turn. At the end of ctx it asks the agent to stop, and
// kills one that does not.
func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.PromptResponse, error) {
	patience, giveUp := context.WithCancelCause(context.Background())
	defer giveUp(nil)
	defer context.AfterFunc(ctx, func() {
		timer := time.AfterFunc(cancelWait, func() { giveUp(errors.New("did not stop")) })
		defer timer.Stop()
		s.cancel()
		<-patience.Done()
	})()
	return request[sdk.PromptResponse](patience, s.process, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: s.id, Prompt: blocks})
}

// cancel asks the agent to end its turn. If that cannot be sent, the prompt fails too.
func (s *session) cancel() {
	_ = s.conn.SendNotification(s.life, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.id})
}

func (r *run) patience() time.Duration {
	return seconds(r.session.SilenceTimeout, defaultSilenceTimeout)
}

// fellSilent ends an agent that hangs. A call may take any time, and so may the user.
func (r *run) fellSilent() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.running) == 0 && !r.over {
		r.session.end(fmt.Errorf("sent nothing for %v (silence_timeout in [agents.%s])", r.patience(), r.session.name))
	}
}

// judge returns the failure of a turn that the user did not stop, or nil.
func (r *run) judge(reason sdk.StopReason, err error, command bool) error {
	label := r.session.label
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	switch {
	case r.fault != nil:
		return r.fault
	case refused && refusal.Code != authRequired && reasonOf(refusal) != internalError: // its stderr would only repeat that
		return codeFailed.Errorf("%s failed: %s", label, reasonOf(refusal))
	case err != nil:
		return r.session.failure(err, "failed")
	case r.modelFailed:
		return codeFailed.Errorf("%s failed: %s", label, cmp.Or(sentenceIn(r.modelError), "it did not say why"))
	case reason == sdk.StopReasonMaxTokens:
		return contract.ErrorCode("OUTPUT_LIMIT").Errorf("%s reached its model's output limit. Retry to carry on.", label)
	case reason == sdk.StopReasonMaxTurnRequests:
		return contract.CodeStepLimit.Errorf("%s reached its own limit of steps. Retry to carry on.", label)
	case reason == sdk.StopReasonRefusal:
		return codeFailed.Errorf("%s refused to carry on.", label)
	case reason == sdk.StopReasonCancelled && r.denied:
		return nil
	case reason != sdk.StopReasonEndTurn:
		return r.session.failure(fmt.Errorf("broke off its turn, giving the reason %.40q", reason), "")
	case !r.spoke && !command:
		return contract.ErrorCode("EMPTY_REPLY").Errorf("%s", tools.Paragraphs(label+" ended its turn with no answer.", r.session.lastWords()))
	}
	return nil
}

// finish counts what the turn has spent, and stores its last rows. It returns the turn's failure.
func (r *run) finish(failure error) error {
	for len(r.running) > 0 {
		r.endCall(r.running[0], tools.CodeFailed.Errorf("%s did not say how this call ended", r.session.label))
	}
	if r.meter.usage != nil || r.spoke {
		r.turn.Spend(contract.OutsideProviderID(r.session.name)+"/"+cmp.Or(r.model, "default"), r.meter.spending())
	}
	r.saveLastReply(r.meter.context(), failure)
	return cmp.Or(failure, r.fault)
}
