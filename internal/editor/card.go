package editor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/pkg/contract"
)

var toolKinds = map[contract.CardKind]acp.ToolKind{
	contract.CardRead: acp.ToolKindRead, contract.CardSearch: acp.ToolKindSearch, contract.CardEdit: acp.ToolKindEdit,
	contract.CardCommand: acp.ToolKindExecute, contract.CardFetch: acp.ToolKindFetch,
	contract.CardPlan: acp.ToolKindSwitchMode, contract.CardTodo: acp.ToolKindThink, contract.CardAgent: acp.ToolKindThink,
}

// showCall announces a call or redraws it. A to-do list becomes the editor's plan too.
func (t *thread) showCall(r *row) {
	call := t.callOf(&r.Message)
	if r.announced {
		t.send(acp.UpdateToolCall(call.ToolCallId,
			acp.WithUpdateTitle(call.Title), acp.WithUpdateKind(call.Kind), acp.WithUpdateStatus(call.Status),
			acp.WithUpdateContent(call.Content), acp.WithUpdateLocations(call.Locations), acp.WithUpdateRawInput(call.RawInput)))
	} else {
		t.send(acp.SessionUpdate{ToolCall: &call})
	}
	r.announced = true
	if card := r.Card(); card.Kind == contract.CardTodo && card.Status == contract.MessageComplete && r.ParentToolCallID == "" {
		t.send(acp.UpdatePlan(planOf(card.Output)...))
	}
}

// callOf returns a tool message's card as the protocol draws it.
func (t *thread) callOf(m *contract.Message) acp.SessionUpdateToolCall {
	card := m.Card()
	call := acp.SessionUpdateToolCall{
		ToolCallId: acp.ToolCallId(m.ID), Name: new(card.Tool), Kind: cmp.Or(toolKinds[card.Kind], acp.ToolKindOther), RawInput: m.ToolArgs,
		Title: strings.TrimSpace(contract.PrintableLine(card.Tool) + " " + card.Heading()), Status: acp.ToolCallStatusFailed,
	}
	switch card.Status {
	case contract.MessageRunning:
		call.Status = acp.ToolCallStatusInProgress
	case contract.MessageComplete:
		call.Status = acp.ToolCallStatusCompleted
	}
	if card.Kind == contract.CardCommand {
		call.Title = cmp.Or(card.Heading(), call.Title)
	}
	path, diff := card.Subject, card.Proposed
	if card.Review != nil {
		path, diff = card.Review.Path, &card.Review.Diff
	}
	if path != "" && (card.Kind == contract.CardRead || card.Kind == contract.CardEdit) {
		call.Locations = []acp.ToolCallLocation{t.locate(path, diff)}
	}
	if diff != nil {
		call.Content = t.diffsOf(path, diff)
	}
	if card.Markdown != "" {
		call.Content = append(call.Content, markdown(card.Markdown))
	} else if card.Output != "" {
		call.Content = append(call.Content, markdown(fenced(card.Output)))
	}
	// The summary of an edit that stands has only its diff's counts.
	stands := diff != nil && card.Status == contract.MessageComplete && valueOf(card.Review).State != contract.ReviewRolledBack
	if card.Summary != "" && card.Status != contract.MessageRunning && !stands {
		call.Content = append(call.Content, markdown(plain(card.Summary)))
	}
	return call
}

func markdown(text string) acp.ToolCallContent { return acp.ToolContent(acp.TextBlock(text)) }

// locate returns a file's absolute path, with the first line of a change to it.
func (t *thread) locate(path string, diff *contract.Diff) acp.ToolCallLocation {
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.folder, path)
	}
	at := acp.ToolCallLocation{Path: filepath.FromSlash(path)}
	if diff != nil && len(diff.Hunks) > 0 && len(diff.Hunks[0].Lines) > 0 {
		at.Line = new(int64(diff.Hunks[0].LineNumbers()[0]))
	}
	return at
}

// diffsOf returns each hunk as its text before and after. A new file has no text before.
func (t *thread) diffsOf(path string, diff *contract.Diff) (content []acp.ToolCallContent) {
	if diff.Binary || diff.Truncated {
		return []acp.ToolCallContent{markdown(fmt.Sprintf("%s is binary or too long for a diff (+%d -%d).", plain(path), diff.Additions, diff.Deletions))}
	}
	for _, hunk := range diff.Hunks {
		var before, after strings.Builder
		for _, line := range hunk.Lines {
			if !line.NoNewline {
				line.Text += "\n"
			}
			if line.Type != contract.LineAdded {
				before.WriteString(line.Text)
			}
			if line.Type != contract.LineDeleted {
				after.WriteString(line.Text)
			}
		}
		change := acp.ToolDiffContent(t.locate(path, nil).Path, after.String())
		if before.Len() > 0 {
			change.Diff.OldText = new(before.String())
		}
		content = append(content, change)
	}
	return content
}

// planOf reads the lines of a to-do card. The protocol has no state for an item that was cancelled.
func planOf(list string) []acp.PlanEntry {
	marks := map[string]acp.PlanEntryStatus{"[ ]": acp.PlanEntryStatusPending, "[>]": acp.PlanEntryStatusInProgress, "[x]": acp.PlanEntryStatusCompleted}
	entries := []acp.PlanEntry{}
	for line := range strings.Lines(list) {
		for mark, status := range marks {
			if item, ok := strings.CutPrefix(line, mark); ok {
				entries = append(entries, acp.PlanEntry{Content: strings.TrimSpace(item), Status: status, Priority: acp.PlanEntryPriorityMedium})
			}
		}
	}
	return entries
}
