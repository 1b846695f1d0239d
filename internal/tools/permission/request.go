package permission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// Timeout is how long a request of protocol v9 waits for its answer.
const Timeout = 2 * time.Minute

// maxAnswer is the most bytes of text that an answer may carry.
const maxAnswer = 256 << 10

// The ways for a request to be denied. The user's words, if any, are wrapped around the first.
var (
	ErrDenied    = errors.New("the user denied this call")
	ErrNoAnswer  = errors.New("nobody answered the request for approval in time")
	ErrWithdrawn = errors.New("the call was stopped while it waited for the user")
)

// AndSaid stands between a denial and the user's words.
const AndSaid = ", and said: "

// A request waits for the user.
type request struct {
	contract.PermissionRequest
	project contract.Group
	// settled is closed once the other two are set.
	settled chan struct{}
	denial  error
	answer  contract.DialogAnswer
}

// AskBriefly shows a request as protocol v9 does, and returns nil if the user allows it within [Timeout].
func (s *Service) AskBriefly(ctx context.Context, project contract.Group, shown contract.PermissionRequest) error {
	if ctx.Err() != nil {
		return ErrWithdrawn
	}
	shown.TimeoutMs, shown.ExpiresAt = Timeout.Milliseconds(), contract.TimeOf(time.Now().Add(Timeout))
	open := s.show(project, shown)
	defer time.AfterFunc(Timeout, func() { s.withdraw(open, ErrNoAnswer) }).Stop()
	return s.wait(ctx, open)
}

// show gives a request its id, and shows it to every connection.
func (s *Service) show(project contract.Group, shown contract.PermissionRequest) *request {
	shown.RequestID = uuid.NewString()
	r := &request{PermissionRequest: shown, project: project, settled: make(chan struct{})}
	s.mu.Lock()
	if s.open == nil {
		s.open = map[string]*request{}
	}
	s.open[r.RequestID] = r
	s.mu.Unlock()
	s.Sessions.UpdateActivity(r.SessionID, func(a *contract.Activity) { a.Approvals = append(a.Approvals, shown) })
	events.Announce(s.Bus, contract.PermissionsRequest, shown)
	return r
}

func (s *Service) wait(ctx context.Context, r *request) error {
	defer context.AfterFunc(ctx, func() { s.withdraw(r, ErrWithdrawn) })()
	<-r.settled
	return r.denial
}

// withdraw settles a request without the user, unless an answer came first.
func (s *Service) withdraw(r *request, denial error) {
	_ = s.settle(r.RequestID, func(r *request) error {
		r.denial = denial
		return nil
	})
}

// Resolve answers a request. Only the first answer counts: a later one is NOT_FOUND.
func (s *Service) Resolve(p contract.ResolveParams) error {
	if size := len(p.Message) + sizeOf(p.Answer); size > maxAnswer {
		return contract.CodeInvalidParams.Errorf("the answer has %d bytes, and may have %d", size, maxAnswer)
	}
	return s.settle(p.RequestID, func(r *request) error {
		switch {
		case r.Dialog != nil && p.Decision != contract.Deny:
			return r.takeAnswer(p.Answer)
		case p.Decision == contract.AllowOnce:
		case p.Decision == contract.AllowSession:
			s.grant(r.SessionID, grantName(r.ToolName, r.Host))
		case p.Decision == contract.AllowAlways && r.Rule != "":
			return s.AddRules(r.project, false, r.Rule)
		case p.Decision == contract.AllowPatterns && len(r.Patterns) > 0:
			return s.AddRules(r.project, false, r.Patterns...)
		case p.Decision == contract.AcceptEdits && r.OffersAcceptEdits:
			return s.acceptEdits(r.SessionID)
		default:
			if r.denial = ErrDenied; r.Dialog != nil {
				r.denial = ErrDeclined
			}
			if words := strings.TrimSpace(p.Message); words != "" {
				r.denial = fmt.Errorf("%w%s%s", r.denial, AndSaid, words)
			}
		}
		return nil
	})
}

// acceptEdits sets that mode. Choosing it ends a task's grants, but this answer only allows more.
func (s *Service) acceptEdits(sessionID string) error {
	grants := s.Grants(sessionID)
	err := s.SetMode(sessionID, contract.PermissionAcceptEdits)
	for _, name := range grants {
		s.grant(sessionID, name)
	}
	return err
}

// settle closes a request once decide has filled in its outcome. If decide fails, it stays open.
func (s *Service) settle(requestID string, decide func(*request) error) error {
	s.answering.Lock()
	defer s.answering.Unlock()
	s.mu.Lock()
	r, ok := s.open[requestID]
	s.mu.Unlock()
	if !ok {
		return contract.CodeNotFound.Errorf("that request is no longer open: it was answered, stopped or timed out")
	}
	if err := decide(r); err != nil {
		return err
	}
	s.mu.Lock()
	delete(s.open, requestID)
	s.mu.Unlock()
	s.Sessions.UpdateActivity(r.SessionID, func(a *contract.Activity) {
		a.Approvals = slices.DeleteFunc(a.Approvals, func(open contract.PermissionRequest) bool { return open.RequestID == requestID })
	})
	close(r.settled)
	return nil
}
