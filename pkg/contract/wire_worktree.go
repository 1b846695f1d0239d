package contract

import (
	"strings"

	"github.com/dustin/go-humanize/english"
)

// A Workplace says where a task's turns work.
type Workplace string

// The workplaces. A task that has chosen none takes its project's default at its first prompt.
const (
	// WorkplaceProject is the project's own folder, which the user and other tasks work in too.
	WorkplaceProject Workplace = "project"
	// WorkplaceWorktree is a git worktree on a branch of its own, which the next prompt makes.
	WorkplaceWorktree Workplace = "worktree"
)

// A Worktree is what a task keeps of the worktree that was made for it. A fork shares it.
type Worktree struct {
	// Name is that of its folder among the host's worktrees.
	Name   string `json:"name"`
	Branch string `json:"branch"`
	// From is the project's branch when it was made, or "" for a detached HEAD. Base is the commit there.
	From string `json:"from,omitzero"`
	Base string `json:"base"`
}

// The methods for worktrees. None of them contacts a remote.
const (
	// WorktreesStatus says what a task's worktree holds that the project's branches lack.
	WorktreesStatus Method[BySession, WorktreeStatus] = "worktrees.status"
	// WorktreesMerge commits what a task's worktree holds, and merges it into the project's branch.
	WorktreesMerge Method[MergeParams, MergeResult] = "worktrees.merge"
	// WorktreesDiscard removes a task's worktree and its branch. The task's next prompt makes a new one.
	WorktreesDiscard Method[DiscardParams, OK] = "worktrees.discard"
	// WorktreesOrphans lists the worktrees in the data folder that no task has.
	WorktreesOrphans Method[None, OrphanList] = "worktrees.orphans"
)

// CodeMergeBlocked means that a conflict or a dirty checkout stopped a merge, and that nothing was changed.
const CodeMergeBlocked ErrorCode = "MERGE_BLOCKED"

// WorktreeStatus is the result of [WorktreesStatus].
type WorktreeStatus struct {
	Folder string `json:"folder"`
	Branch string `json:"branch"`
	// Missing says that the folder is gone. The branch may still have commits.
	Missing bool `json:"missing,omitempty"`
	// Into is the branch that the project has checked out, or "" for a detached HEAD.
	Into string `json:"into"`
	// Commits are those that no branch of the user's has, newest first, each as its short id and its subject.
	Commits []string `json:"commits,omitempty"`
	// Files are those with uncommitted changes.
	Files []string `json:"files,omitempty"`
	// Repositories are those inside it that have a history of their own, which no merge carries.
	Repositories []string `json:"repositories,omitempty"`
	// Ignored are the files and folders that git ignores. They are never landed, and go with the worktree.
	Ignored []string `json:"ignored,omitempty"`
	// SharedWith has the titles of the other tasks that work in it.
	SharedWith []string `json:"sharedWith,omitempty"`
	// Digest changes with the unlanded work.
	Digest string `json:"digest"`
}

// Unlanded returns words such as "2 commits and 1 uncommitted file", or "" if all has been landed.
func (s WorktreeStatus) Unlanded() string {
	var parts []string
	count := func(list []string, one, many string) {
		if len(list) > 0 {
			parts = append(parts, english.Plural(len(list), one, many))
		}
	}
	count(s.Commits, "commit", "")
	count(s.Files, "uncommitted file", "")
	count(s.Repositories, "nested repository", "nested repositories")
	return english.WordSeries(parts, "and")
}

// Items lists all that would go with the worktree, for a dialog.
func (s WorktreeStatus) Items() (items []Item) {
	const most = 100
	add := func(section string, labels []string) {
		for _, label := range labels[:min(len(labels), most)] {
			items, section = append(items, Item{Section: section, Label: strings.ToValidUTF8(label, "?")}), ""
		}
		if len(labels) > most {
			items = append(items, Item{Label: "and " + english.Plural(len(labels)-most, "other", "")})
		}
	}
	add("Commits that are not landed", s.Commits)
	add("Not committed", s.Files)
	add("Nested repositories", s.Repositories)
	add("Ignored by git, so never landed", s.Ignored)
	return items
}

// MergeParams are the params of [WorktreesMerge].
type MergeParams struct {
	SessionID string `json:"sessionId"`
	// Message is for the commit of what is uncommitted. Without it, the task's title is.
	Message string `json:"message,omitempty"`
	// Into must be the branch that the project has checked out. Without it, that must be the one that the task began from.
	Into string `json:"into,omitempty"`
	// Remove also removes the worktree and its branch, once all is landed.
	Remove bool `json:"remove,omitempty"`
}

// MergeResult is the result of [WorktreesMerge].
type MergeResult struct {
	// Commit is where the project's branch is now.
	Commit string `json:"commit"`
	// Note says what was done.
	Note string `json:"note"`
}

// DiscardParams are the params of [WorktreesDiscard].
type DiscardParams struct {
	SessionID string `json:"sessionId"`
	// Digest is that of the status which the user saw. If the work has changed since, nothing is removed.
	Digest string `json:"digest"`
}

// OrphanList is the result of [WorktreesOrphans].
type OrphanList struct {
	Orphans []Orphan `json:"orphans"`
}

// An Orphan is a worktree that no task has.
type Orphan struct {
	Folder string `json:"folder"`
	// Detail says what it holds, and how to remove it.
	Detail string `json:"detail"`
}
