package contract

// The methods for plans. Their refusals have codes that start with PLAN_.
const (
	// PlansEnter moves a session with a running turn into the plan or goal mode.
	PlansEnter Method[PlanCall, PlanEntered] = "plans.enter"
	// PlansSubmit writes a plan into the project and asks for its approval.
	PlansSubmit Method[SubmitPlanParams, PlanSubmitted] = "plans.submit"
	// PlansPending lists the proposals that await an answer, newest first.
	PlansPending Method[SessionFilter, PendingPlans] = "plans.pending"
	// PlansResolve approves or rejects a proposal. Berth's agent starts the work of a
	// plan that it submitted; any other execution stays queued until it is claimed.
	PlansResolve Method[ResolvePlanParams, PlanResolved] = "plans.resolve"
	// PlansQueuedExecutions lists the approved plans that have not started, oldest first.
	PlansQueuedExecutions Method[SessionFilter, ExecutionList] = "plans.queuedExecutions"
	// PlansClaimExecution marks a queued execution as running.
	PlansClaimExecution Method[ExecutionRef, ExecutionResult] = "plans.claimExecution"
	// PlansFinishExecution ends an execution.
	PlansFinishExecution Method[FinishExecutionParams, ExecutionResult] = "plans.finishExecution"
	// PlansAbort interrupts a session's pending proposal.
	PlansAbort Method[BySession, PlanAborted] = "plans.abort"
)

// PlansChanged reports each change of a plan. Every connection gets it, subscribed or not.
const PlansChanged Event[PlanChange] = "plans.changed"

// PlanAction is an answer to a proposal.
type PlanAction string

// The answers.
const (
	PlanApprove PlanAction = "approve"
	PlanReject  PlanAction = "reject"
)

// A Proposal is a plan that was submitted for approval.
type Proposal struct {
	ID         string `json:"id"`
	SessionID  string `json:"sessionId"`
	TurnID     string `json:"turnId"`
	ToolCallID string `json:"toolCallId"`
	Kind       Mode   `json:"kind"`
	Title      string `json:"title"`
	Question   string `json:"question"`
	Markdown   string `json:"markdown"`
	// Plan is the same text as Markdown.
	Plan string `json:"plan"`
	// Status is pending, approved, rejected, expired or interrupted.
	Status    string   `json:"status"`
	Version   int      `json:"version"`
	Artifact  Artifact `json:"artifact"`
	CreatedAt Time     `json:"createdAt"`
	UpdatedAt Time     `json:"updatedAt"`
	// ExpiresAt is in the year 9999 for a plan of Berth's agent, which waits until it is answered.
	ExpiresAt            Time           `json:"expiresAt"`
	ResolvedAt           Time           `json:"resolvedAt,omitempty"`
	Action               PlanAction     `json:"action,omitempty"`
	TargetPermissionMode PermissionMode `json:"targetPermissionMode,omitempty"`
	ErrorCode            string         `json:"errorCode,omitempty"`
	ExecutionID          string         `json:"executionId,omitempty"`
	ExecutionState       string         `json:"executionState,omitempty"`
}

// A PlanMark is on the call that submitted a plan of Berth's agent, and on the prompt that
// approved it.
type PlanMark struct {
	ProposalID string   `json:"proposalId"`
	Kind       Mode     `json:"kind"`
	Fate       PlanFate `json:"fate"`
	// PermissionMode is what the task had while it planned. Going back to before an approval
	// gives the task this and the mode Kind again.
	PermissionMode PermissionMode `json:"permissionMode"`
}

// PlanFate is what became of a plan, in a word for the user.
type PlanFate string

// The fates.
const (
	PlanWaiting  PlanFate = "waiting"
	PlanApproved PlanFate = "approved"
	PlanRejected PlanFate = "rejected"
	// PlanWithdrawn is a plan that the conversation moved past with no answer.
	PlanWithdrawn PlanFate = "withdrawn"
)

// An Artifact is the project file that holds a plan.
type Artifact struct {
	RelativePath string `json:"relativePath"`
	SHA256       string `json:"sha256"`
	SizeBytes    int    `json:"sizeBytes"`
}

// An Execution is the work of an approved plan.
type Execution struct {
	ID                   string         `json:"id"`
	ProposalID           string         `json:"proposalId"`
	SessionID            string         `json:"sessionId"`
	Kind                 Mode           `json:"kind"`
	Plan                 string         `json:"plan"`
	Title                string         `json:"title"`
	Question             string         `json:"question"`
	Artifact             Artifact       `json:"artifact"`
	TargetPermissionMode PermissionMode `json:"targetPermissionMode"`
	// State is queued, running, completed or interrupted.
	State string `json:"state"`
}

// A PlanCall names the tool call that enters or submits a plan. Kind is plan when absent.
type PlanCall struct {
	SessionID  string `json:"sessionId"`
	TurnID     string `json:"turnId"`
	ToolCallID string `json:"toolCallId"`
	Kind       Mode   `json:"kind,omitempty"`
}

// PlanEntered is the result of [PlansEnter].
type PlanEntered struct {
	OK    bool   `json:"ok"`
	State string `json:"state"`
	Kind  Mode   `json:"kind"`
}

// SubmitPlanParams are the params of [PlansSubmit].
type SubmitPlanParams struct {
	PlanCall
	Title    string `json:"title"`
	Markdown string `json:"markdown"`
	Question string `json:"question"`
}

// PlanSubmitted is the result of [PlansSubmit].
type PlanSubmitted struct {
	Status   string   `json:"status"`
	Proposal Proposal `json:"proposal"`
}

// A SessionFilter keeps one session's part of a list, or all of it when empty.
type SessionFilter struct {
	SessionID string `json:"sessionId,omitempty"`
}

// PendingPlans is the result of [PlansPending].
type PendingPlans struct {
	Plans []Proposal `json:"plans"`
	// State is inactive, planning or awaiting_approval, or null without a session.
	State Nullable `json:"state"`
	Kind  Nullable `json:"kind"`
}

// ResolvePlanParams are the params of [PlansResolve].
type ResolvePlanParams struct {
	ProposalID string     `json:"proposalId"`
	SessionID  string     `json:"sessionId"`
	TurnID     string     `json:"turnId"`
	ToolCallID string     `json:"toolCallId"`
	Action     PlanAction `json:"action"`
	Version    *int       `json:"version,omitempty"`
	// TargetPermissionMode is required to approve.
	TargetPermissionMode PermissionMode `json:"targetPermissionMode,omitempty"`
}

// PlanResolved is the result of [PlansResolve].
type PlanResolved struct {
	OK                   bool       `json:"ok"`
	Proposal             Proposal   `json:"proposal"`
	State                string     `json:"state"`
	Action               PlanAction `json:"action"`
	TargetPermissionMode Nullable   `json:"targetPermissionMode"`
	Execution            *Execution `json:"execution"`
}

// ExecutionList is the result of [PlansQueuedExecutions].
type ExecutionList struct {
	Executions []Execution `json:"executions"`
}

// An ExecutionRef names an execution.
type ExecutionRef struct {
	ExecutionID string `json:"executionId"`
}

// FinishExecutionParams are the params of [PlansFinishExecution].
type FinishExecutionParams struct {
	ExecutionID string `json:"executionId"`
	// Status is completed or interrupted.
	Status    string `json:"status"`
	ErrorCode string `json:"errorCode,omitempty"`
}

// ExecutionResult carries one execution.
type ExecutionResult struct {
	Execution Execution `json:"execution"`
}

// PlanAborted is the result of [PlansAbort].
type PlanAborted struct {
	OK      bool `json:"ok"`
	Changed bool `json:"changed"`
}

// A PlanChange is the params of [PlansChanged].
type PlanChange struct {
	SessionID            string         `json:"sessionId"`
	State                string         `json:"state"`
	Kind                 Nullable       `json:"kind"`
	ProposalID           string         `json:"proposalId,omitempty"`
	Proposal             *Proposal      `json:"proposal,omitempty"`
	Action               PlanAction     `json:"action,omitempty"`
	TargetPermissionMode PermissionMode `json:"targetPermissionMode,omitempty"`
	Execution            *Execution     `json:"execution,omitempty"`
}
