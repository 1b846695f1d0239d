package contract

import "github.com/dustin/go-humanize/english"

// ChangesPatch returns what a task has changed, as a patch that git apply takes.
const ChangesPatch Method[PatchParams, Patch] = "changes.patch"

// PatchParams are the params of [ChangesPatch].
type PatchParams struct {
	SessionID string `json:"sessionId"`
	// Turn counts, from 1, the turns that have changed files. Without it the patch is of the whole task.
	Turn int `json:"turn,omitempty"`
}

// A Patch is the result of [ChangesPatch].
type Patch struct {
	// Patch has paths from the top of the repository. It need not be UTF-8.
	Patch []byte `json:"patch"`
	// Omitted names the changed files that it lacks, because no copy of them was kept.
	Omitted []string `json:"omitted,omitempty"`
	// NotRecorded says what is not recorded in the task's folder, and why, if it has no git.
	NotRecorded string `json:"notRecorded,omitempty"`
}

// Work is what a task's heading says of its files. It is as of the task's last turn, or the last look at its changes.
type Work struct {
	// Branch is what is checked out in the task's working folder.
	Branch    string `json:"branch,omitzero"`
	Files     int    `json:"files,omitzero"`
	Additions int    `json:"additions,omitzero"`
	Deletions int    `json:"deletions,omitzero"`
}

// ChangedFiles returns words such as "3 files".
func (w Work) ChangedFiles() string { return english.Plural(w.Files, "file", "") }
