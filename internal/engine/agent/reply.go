package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/pkg/contract"
)

const (
	retries = 3
	// overloadRetries, with the backoff, outlast an overload of two minutes.
	overloadRetries = 8
	firstBackoff    = time.Second
	lastBackoff     = 30 * time.Second
	// longestWait is the most that a provider may ask a turn to wait.
	longestWait = time.Minute

	callAgain = "That tool call arrived as plain text, so nothing was run. Make it again as a real tool call, outside your thinking."
)

// A draft is a reply that is being asked for. With a turn, it is shown as a live row.
type draft struct {
	turn *engine.Turn
	row  contract.Message
	// text and thinking are what the last request brought, once that has ended.
	text, thinking string
	// voids says that the earlier reasoning was refused, and has been dropped for this reply.
	voids bool
	// refused has the refs of the images and PDFs that were refused, and left out for this reply.
	refused []string
}

func (d *draft) AddText(delta string) {
	if d.turn != nil {
		d.turn.Text(d.row.ID, delta)
	}
}

func (d *draft) AddThinking(delta string) {
	if d.turn != nil {
		d.turn.Think(d.row.ID, delta)
	}
}

func (d *draft) restart() {
	if d.turn != nil {
		d.turn.Open(d.row)
	}
}

func (r *run) newReply() contract.Message {
	m := r.turn.NewReply()
	m.ProviderID, m.ModelID = r.target.ProviderID, r.target.Model
	return m
}

// reply streams the model's next reply into the transcript, complete or not.
func (r *run) reply() (provider.Reply, error) {
	if err := r.makeRoom(); err != nil {
		return provider.Reply{}, err
	}
	d, started := &draft{turn: r.turn, row: r.newReply()}, time.Now()
	reply, err := r.askUntilAccepted(d)
	m := d.row
	m.Content, m.Thinking, m.Status = d.text, d.thinking, contract.MessageComplete
	m.ResponseDurationMs = new(time.Since(started).Milliseconds())
	if m.Usage = reply.Usage; m.Usage != nil {
		m.ResponseOutputTokens = &m.Usage.OutputTokens
	}
	if err == nil && len(reply.Calls) == 0 {
		err = r.checkAnswer(m.Content, reply.Truncated)
	}
	if err != nil {
		r.turn.MarkUnfinished(&m, coded(err))
	} else {
		m.ProviderState = plainjson.Raw(memo{Protocol: r.target.Protocol, State: reply.State, Voids: d.voids, Refused: d.refused})
	}
	return reply, errors.Join(err, r.save(m))
}

// checkAnswer judges the reply that ends a turn. Silence is an answer only after tool calls.
func (r *run) checkAnswer(text string, truncated bool) error {
	switch steps := r.history.steps; {
	case truncated:
		return &failure{"OUTPUT_LIMIT", "The reply reached the model's output limit. Retry to carry on, or raise the limit in /settings."}
	case unlessBlank(text) == "" && (len(steps) == 0 || len(steps[len(steps)-1].Calls) == 0):
		return &failure{"EMPTY_REPLY", fmt.Sprintf("%s answered with no text. Retry, or choose another model.", r.target.Name)}
	}
	return nil
}

// askUntilAccepted gives up whatever in a request the server refuses, so that nothing in a
// transcript can block a task for good.
func (r *run) askUntilAccepted(d *draft) (provider.Reply, error) {
	var correction []provider.Message
	images, pdfs := r.history.suspects(false), r.history.suspects(true)
	for overflows := 0; ; {
		request := r.request()
		d.row.Notices, d.refused = r.notices(), slices.Concat(images.refused(), pdfs.refused())
		request.Messages = append(request.Messages, correction...)
		reply, err := provider.Reply{}, r.checkFit()
		if err == nil {
			reply, err = r.ask(request, d)
		}
		refusal, ok := errors.AsType[*provider.Error](err)
		switch {
		case ok && refusal.Kind == provider.CallAsText && correction == nil:
			correction = []provider.Message{
				{Role: contract.RoleAssistant, Text: cmp.Or(unlessBlank(d.text), brokeOff)},
				{Role: contract.RoleUser, Text: callAgain},
			}
		case !ok || d.text != "":
			return reply, err
		case refusal.Kind == provider.ImagesRefused && images.next(), refusal.Kind == provider.PDFsRefused && pdfs.next():
		case refusal.Kind == provider.ReasoningRefused && !d.voids:
			d.voids = true
			r.history.voidReasoning()
		case refusal.Kind == provider.ToolsRefused && len(r.briefing.tools) > 0:
			r.briefing.dropTools(r.target.Model + " refused them")
		case refusal.Kind == provider.Overflow && len(r.briefing.tools) > 0 && r.briefing.tokens() > r.history.tokens():
			r.briefing.shorten()
		case refusal.Kind == provider.Overflow:
			overflows++
			if err := r.recoverFrom(refusal, overflows); err != nil {
				return reply, err
			}
		default:
			return reply, err
		}
	}
}

func (r *run) request() provider.Request {
	return provider.Request{
		Model:       r.target.Model,
		System:      r.briefing.system(),
		Messages:    r.history.messages(len(r.briefing.tools) > 0),
		Tools:       r.briefing.tools,
		MaxTokens:   r.outputLimit(),
		Temperature: r.target.Temperature,
		CacheKey:    r.turn.Session.ID,
		Thinking:    r.turn.Session.ThinkingLevel,
		Levels:      r.target.Facts.ThinkingLevels,
	}
}

// ask makes a request, and again after a failure that may pass. A cut stream that brought
// some of the answer is not asked for again: that text is kept, and the user decides.
func (r *run) ask(request provider.Request, d *draft) (provider.Reply, error) {
	for attempt := 1; ; attempt++ {
		if err := r.turn.MaySpend(r.ctx); err != nil {
			return provider.Reply{}, err
		}
		d.restart()
		reply, err := r.Models.Stream(r.ctx, r.endpoint(), request, d)
		d.text, d.thinking = reply.Text, reply.Thinking
		// A request that was refused outright is not billed.
		if err == nil || reply.Usage != nil || d.text != "" || d.thinking != "" {
			r.turn.Spend(r.target.Name+"/"+r.target.Model, contract.SpendingOf(reply.Usage, r.target.Facts.Price))
		}
		e, ok := errors.AsType[*provider.Error](err)
		passing := ok && (e.Kind == provider.RateLimited || e.Kind == provider.ServerFault || e.Kind == provider.Cut && d.text == "")
		limit := retries
		if ok && e.Overloaded {
			limit = overloadRetries
		}
		if !passing || attempt > limit {
			return reply, err
		}
		if e.RetryAfter > longestWait {
			return reply, &failure{string(e.Kind), fmt.Sprintf("%s, and asks for a wait of %v. Retry then, or choose another model.",
				e.Cause, e.RetryAfter.Round(time.Second))}
		}
		wait := min(firstBackoff<<(attempt-1), lastBackoff)
		if e.RetryAfter > 0 {
			wait = e.RetryAfter
		}
		if err := r.countDown(contract.Retry{Attempt: attempt, Of: limit, Reason: e.Cause}, wait); err != nil {
			return reply, err
		}
	}
}

func (r *run) countDown(retry contract.Retry, wait time.Duration) error {
	retry.At = contract.TimeOf(time.Now().Add(wait))
	r.turn.SetActivity(func(a *contract.Activity) { a.Retry = &retry })
	defer r.turn.SetActivity(func(a *contract.Activity) { a.Retry = nil })
	select {
	case <-time.After(wait):
		return nil
	case <-r.ctx.Done():
		return context.Cause(r.ctx)
	}
}
