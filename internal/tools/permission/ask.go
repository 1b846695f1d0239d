package permission

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// Timeout is how long a request waits for its answer.
const Timeout = 2 * time.Minute

// The ways for a request to be denied.
var (
	ErrDenied    = errors.New("the user denied this call")
	ErrNoAnswer  = errors.New("nobody answered the request for approval in time")
	ErrWithdrawn = errors.New("the call was stopped while it waited for approval")
)

type request struct {
	contract.PermissionRequest
	project contract.Group
	// outcome gets one value, from whoever takes the request out of the open ones.
	outcome chan error
}

// Ask shows a request to every connection, and returns nil once the user has allowed it.
// It fills in the request's id and its times. The end of ctx is a denial.
func (s *Service) Ask(ctx context.Context, project contract.Group, shown contract.PermissionRequest) error {
	if ctx.Err() != nil {
		return ErrWithdrawn
	}
	shown.RequestID = uuid.NewString()
	shown.TimeoutMs, shown.ExpiresAt = Timeout.Milliseconds(), contract.TimeOf(time.Now().Add(Timeout))
	r := &request{shown, project, make(chan error, 1)}
	s.mu.Lock()
	if s.open == nil {
		s.open = map[string]*request{}
	}
	s.open[r.RequestID] = r
	s.mu.Unlock()

	s.Sessions.UpdateActivity(r.SessionID, func(a *contract.Activity) { a.Approvals = append(a.Approvals, shown) })
	events.Announce(s.Bus, contract.PermissionsRequest, shown)
	err := ErrNoAnswer
	select {
	case outcome := <-r.outcome:
		return outcome
	case <-ctx.Done():
		err = ErrWithdrawn
	case <-time.After(Timeout):
	}
	_ = s.settle(r.RequestID, func(*request) (error, error) { return err, nil }) // an answer may have come first
	return <-r.outcome
}

// Resolve answers a request. Only the first answer counts: a later one is NOT_FOUND.
func (s *Service) Resolve(requestID string, decision contract.Decision) error {
	return s.settle(requestID, func(r *request) (outcome, refusal error) {
		switch {
		case decision == contract.AllowOnce:
		case decision == contract.AllowSession:
			s.grant(r.SessionID, grantName(r.ToolName, r.Host))
		case decision == contract.AllowAlways && r.Rule != "":
			refusal = s.addRule(r.project, r.Rule)
		default:
			outcome = ErrDenied
		}
		return outcome, refusal
	})
}

// settle closes a request with the outcome that decide gives, unless decide refuses.
func (s *Service) settle(requestID string, decide func(*request) (outcome, refusal error)) error {
	s.mu.Lock()
	r, ok := s.open[requestID]
	if !ok {
		s.mu.Unlock()
		return contract.CodeNotFound.Errorf("that request is no longer open: it was answered, stopped or timed out")
	}
	outcome, refusal := decide(r)
	if refusal == nil {
		delete(s.open, requestID)
	}
	s.mu.Unlock()
	if refusal != nil {
		return refusal
	}
	s.Sessions.UpdateActivity(r.SessionID, func(a *contract.Activity) {
		a.Approvals = slices.DeleteFunc(a.Approvals, func(open contract.PermissionRequest) bool {
			return open.RequestID == requestID
		})
	})
	r.outcome <- outcome
	return nil
}
