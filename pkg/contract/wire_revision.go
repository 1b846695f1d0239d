package contract

// The methods for revisions: other versions of a transcript from one prompt onwards.
const (
	// SessionSaveRevision stores a branch. The transcript stays as it is.
	SessionSaveRevision Method[SaveRevisionParams, RevisionResult] = "session.saveRevision"
	// SessionListRevisions lists a prompt's revisions by index.
	SessionListRevisions Method[RevisionRoot, RevisionList] = "session.listRevisions"
	// SessionActivateRevision makes the transcript a prefix followed by a stored branch.
	SessionActivateRevision Method[ActivateRevisionParams, MessageList] = "session.activateRevision"
	// SessionSaveActiveRevision stores the branch that the transcript ends with, if it is not stored.
	SessionSaveActiveRevision Method[BySession, SavedRevisionResult] = "session.saveActiveRevision"
)

// A Revision describes a stored branch. Indexes count from 1.
type Revision struct {
	RevisionIndex int  `json:"revisionIndex"`
	IsActive      bool `json:"isActive"`
	CreatedAt     Time `json:"createdAt"`
	MessageCount  int  `json:"messageCount"`
}

// A RevisionRoot names the prompt that branches start from.
type RevisionRoot struct {
	SessionID  string `json:"sessionId"`
	RootUserID string `json:"rootUserId"`
}

// SaveRevisionParams are the params of [SessionSaveRevision].
type SaveRevisionParams struct {
	RevisionRoot
	Messages   []Message `json:"messages"`
	MakeActive bool      `json:"makeActive,omitempty"`
}

// RevisionResult is the result of [SessionSaveRevision].
type RevisionResult struct {
	Revision Revision `json:"revision"`
}

// RevisionList is the result of [SessionListRevisions].
type RevisionList struct {
	Revisions []Revision `json:"revisions"`
}

// ActivateRevisionParams are the params of [SessionActivateRevision].
type ActivateRevisionParams struct {
	RevisionRoot
	RevisionIndex int       `json:"revisionIndex"`
	Prefix        []Message `json:"prefix,omitempty"`
}

// MessageList is the result of [SessionActivateRevision].
type MessageList struct {
	Messages []Message `json:"messages"`
}

// SavedRevisionResult is the result of [SessionSaveActiveRevision].
type SavedRevisionResult struct {
	// Saved is null if no prompt has revisions.
	Saved *SavedRevision `json:"saved"`
}

// A SavedRevision is the last prompt that has revisions. Archived says that one was added.
type SavedRevision struct {
	RootUserID     string  `json:"rootUserId"`
	RevisionCount  int     `json:"revisionCount"`
	ActiveRevision int     `json:"activeRevision"`
	Archived       bool    `json:"archived"`
	Root           Message `json:"root"`
}
