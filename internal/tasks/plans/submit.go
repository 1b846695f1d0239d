package plans

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxMarkdown = 512 << 10
	// lifetime is how long an outside agent's proposal waits for its answer.
	lifetime = 30 * time.Minute
)

// begin reads the kind and the session of a call.
func (s *Service) begin(call contract.PlanCall) (contract.Mode, contract.Session, error) {
	kind := cmp.Or(call.Kind, contract.ModePlan)
	if kind != contract.ModePlan && kind != contract.ModeGoal {
		return "", contract.Session{}, contract.CodeInvalidParams.Errorf("kind must be plan or goal, not %.40q", kind)
	}
	session, err := s.session(call.SessionID)
	return kind, session, err
}

func (s *Service) inRunningTurn(call contract.PlanCall) bool {
	return call.TurnID != "" && s.sessions.TurnID(call.SessionID) == call.TurnID
}

// Enter serves plans.enter.
func (s *Service) Enter(call contract.PlanCall) (contract.PlanEntered, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	kind, session, err := s.begin(call)
	switch {
	case err != nil:
	case session.Mode != contract.ModeAgent:
		err = refuse("ALREADY_ACTIVE", "the task is in the %s mode already", session.Mode)
	case !s.inRunningTurn(call):
		err = refuse("APPROVAL_STALE", "that turn is not running")
	case s.Busy(session.ID):
		err = refuse("APPROVAL_STALE", "the work of an approved plan has not finished")
	default:
		err = s.sessions.SetMode(session.ID, kind, "")
	}
	if err != nil {
		return contract.PlanEntered{}, err
	}
	s.announce(contract.PlanChange{SessionID: session.ID, Kind: contract.Nullable(kind)})
	return contract.PlanEntered{OK: true, State: s.state(session.ID), Kind: kind}, nil
}

// Submit serves plans.submit.
func (s *Service) Submit(params contract.SubmitPlanParams) (contract.PlanSubmitted, error) {
	proposal, err := s.submit(params, false)
	return contract.PlanSubmitted{Status: proposal.Status, Proposal: proposal}, err
}

// SubmitHosted submits the plan of one of Berth's own turns. Git ignores its file.
func (s *Service) SubmitHosted(params contract.SubmitPlanParams) (contract.Proposal, error) {
	return s.submit(params, true)
}

func (s *Service) submit(params contract.SubmitPlanParams, hosted bool) (contract.Proposal, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.expireDue()
	params.Title, params.Question = strings.TrimSpace(params.Title), strings.TrimSpace(params.Question)
	kind, session, err := s.begin(params.PlanCall)
	if err == nil {
		err = s.checkSubmission(params, kind, session)
	}
	if err != nil {
		return contract.Proposal{}, err
	}
	file, err := writeArtifact(session.WorkingFolder(), kind, params.Title, params.Markdown, hosted)
	if err != nil {
		return contract.Proposal{}, err
	}
	now := s.store.Now()
	p := plan{Hosted: hosted, Proposal: contract.Proposal{
		ID: uuid.NewString(), SessionID: session.ID, TurnID: params.TurnID, ToolCallID: params.ToolCallID,
		Kind: kind, Title: params.Title, Question: params.Question, Status: pending, Version: 1,
		Artifact:  artifactOf(file, []byte(params.Markdown)),
		CreatedAt: now, UpdatedAt: now,
	}}
	if hosted {
		// The protocol always has an expiry, so this one never comes.
		p.Planning, p.ExpiresAt = session.PermissionMode, contract.TimeOf(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
	} else {
		p.ExpiresAt = contract.TimeOf(now.Time().Add(lifetime))
	}
	err = s.store.Update(func(tx *storage.Tx) error {
		return errors.Join(proposals.Put(tx, session.ID, p.ID, p), texts.Put(tx, session.ID, p.ID, params.Markdown))
	})
	if err != nil {
		_ = file.Remove() // a refused call leaves nothing
		return contract.Proposal{}, err
	}
	if !hosted {
		p.expiry = s.startTimer(p.ID)
	}
	s.remember(p)
	proposal := p.Proposal
	proposal.Markdown, proposal.Plan = params.Markdown, params.Markdown
	s.show(session.ID, &proposal)
	s.announce(changeOf(proposal))
	return proposal, nil
}

func (s *Service) checkSubmission(p contract.SubmitPlanParams, kind contract.Mode, session contract.Session) error {
	switch {
	case session.Group == contract.Temporary:
		return refuse("WORKSPACE_REQUIRED", "a plan is saved in the task's project, and this task has none")
	case p.Title == "" || p.Question == "" || strings.TrimSpace(p.Markdown) == "":
		return refuse("INVALID_ARGUMENT", "title, markdown and question must not be blank")
	case len(p.Markdown) > maxMarkdown:
		return refuse("MARKDOWN_TOO_LARGE", "the plan is over %d KB: shorten it", maxMarkdown>>10)
	case session.Mode == contract.ModeAgent:
		return refuse("NOT_ACTIVE", "the task is not in the plan or goal mode")
	case session.Mode != kind:
		return refuse("KIND_MISMATCH", "the task is in the %s mode, so kind must be %[1]s", session.Mode)
	case !s.inRunningTurn(p.PlanCall):
		return refuse("APPROVAL_STALE", "that turn is not running")
	case len(s.find(session.ID, plan.isPending)) > 0:
		return refuse("ALREADY_PENDING", "another plan awaits the user's answer")
	}
	return nil
}

// Pending serves plans.pending.
func (s *Service) Pending(filter contract.SessionFilter) (contract.PendingPlans, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.expireDue()
	result := contract.PendingPlans{Plans: []contract.Proposal{}}
	if filter.SessionID != "" {
		session, err := s.session(filter.SessionID)
		if err != nil {
			return result, err
		}
		result.State = contract.Nullable(s.state(session.ID))
		if session.Mode != contract.ModeAgent {
			result.Kind = contract.Nullable(session.Mode)
		}
	}
	for _, p := range slices.Backward(s.find(filter.SessionID, plan.isPending)) {
		proposal, err := s.whole(p)
		if err != nil {
			return result, err
		}
		result.Plans = append(result.Plans, proposal)
	}
	return result, nil
}
