// Package archive is the forms in which tasks leave Berth and come back: JSON Lines that
// lose nothing, and Markdown for reading. docs/data.md describes both.
package archive

import (
	"slices"

	"github.com/berth/berth/pkg/contract"
)

// format is the version of the JSON Lines that this package writes. See [upgrades].
const format = 1

// A Task is all of a session that travels, but for the bytes of its attachments.
type Task struct {
	Summary
	Messages    []contract.Message
	Revisions   []Revision
	Compactions []contract.Compaction
	Queue       []contract.Message
	Draft       Draft
}

// A Summary is a session's summary, without what only one store can know.
type Summary struct {
	ID             string                  `json:"id"`
	Title          string                  `json:"title"`
	ProjectPath    string                  `json:"projectPath,omitempty"`
	ProviderID     string                  `json:"providerId,omitempty"`
	ModelID        string                  `json:"modelId,omitempty"`
	Mode           contract.Mode           `json:"mode"`
	ThinkingLevel  contract.ThinkingLevel  `json:"thinkingLevel"`
	PermissionMode contract.PermissionMode `json:"permissionMode"`
	CreatedAt      contract.Time           `json:"createdAt"`
	UpdatedAt      contract.Time           `json:"updatedAt"`
	Archived       bool                    `json:"archived,omitempty"`
	Pinned         bool                    `json:"pinned,omitempty"`
	// TitleChosen says that a title such as "New task" is the user's, and no placeholder.
	TitleChosen bool `json:"titleChosen,omitempty"`
	contract.Traits
}

// A Revision is another version of a transcript, from the prompt RootUserID onwards.
type Revision struct {
	RootUserID    string             `json:"rootUserId"`
	RevisionIndex int                `json:"revisionIndex"`
	IsActive      bool               `json:"isActive"`
	CreatedAt     contract.Time      `json:"createdAt"`
	Messages      []contract.Message `json:"-"`
}

// A Draft is what was typed, and not sent.
type Draft struct {
	Text        string                `json:"text"`
	Attachments []contract.Attachment `json:"attachments,omitempty"`
}

// IsEmpty reports whether the draft has neither text nor attachments.
func (d Draft) IsEmpty() bool { return d.Text == "" && len(d.Attachments) == 0 }

// A line has exactly one member, whose name says what the line is.
type line struct {
	Format          int                  `json:"berthExport,omitempty"`
	Task            *Summary             `json:"task,omitempty"`
	Message         *contract.Message    `json:"message,omitempty"`
	Revision        *Revision            `json:"revision,omitempty"`
	RevisionMessage *contract.Message    `json:"revisionMessage,omitempty"`
	Compaction      *contract.Compaction `json:"compaction,omitempty"`
	Queued          *contract.Message    `json:"queued,omitempty"`
	Draft           *Draft               `json:"draft,omitempty"`
	File            *file                `json:"file,omitempty"`
	End             string               `json:"end,omitempty"`
}

type file struct {
	Ref  string `json:"ref"`
	Data []byte `json:"data"`
}

// Lists returns every list of messages in the task.
func (t *Task) Lists() [][]contract.Message {
	lists := [][]contract.Message{t.Messages, t.Queue}
	for _, r := range t.Revisions {
		lists = append(lists, r.Messages)
	}
	return lists
}

// refs returns the ref of each of the task's attachments, once.
func (t *Task) refs() (refs []string) {
	attachments := slices.Clone(t.Draft.Attachments)
	for _, list := range t.Lists() {
		for i := range list {
			attachments = append(append(attachments, list[i].Attachments...), list[i].ToolImages()...)
		}
	}
	for _, a := range attachments {
		refs = append(refs, a.Ref)
	}
	slices.Sort(refs)
	return slices.Compact(refs)
}
