package sessions

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// titleLength is how many characters of a prompt make a title.
const titleLength = 48

// chosenTitles has the title of each session that the user named like a placeholder or a command.
const chosenTitles storage.SessionTable[string] = "chosenTitles"

func isPlaceholder(title string) bool {
	return slices.Contains([]string{"", contract.DefaultTitle, "New chat", "新建任务", "新对话"}, strings.TrimSpace(title))
}

// mayBeProvisional reports whether a title looks like one that a first prompt replaces.
func mayBeProvisional(title string) bool {
	return isPlaceholder(title) || strings.HasPrefix(title, "!")
}

func rename(tx *storage.Tx, id, title string) error {
	_, err := tx.UpdateSession(id, func(session *contract.Session) { session.Title, session.UpdatedAt = title, tx.Now() })
	if err == nil && mayBeProvisional(title) && strings.TrimSpace(title) != "" {
		err = chosenTitles.Put(tx, id, "", title)
	}
	return err
}

// unnamed returns a session, and whether its title may be provisional and is not the user's choice.
func unnamed(tx *storage.Tx, id string) (session contract.Session, is bool, err error) {
	if session, err = tx.Session(id); err != nil || !mayBeProvisional(session.Title) {
		return session, false, err
	}
	chosen, found, err := chosenTitles.Get(tx, id, "")
	return session, err == nil && (!found || chosen != session.Title), err
}

func setTitle(tx *storage.Tx, id, title string) error {
	_, err := tx.UpdateSession(id, func(session *contract.Session) { session.Title = title })
	return err
}

// NameAfterCommand gives a session that has no name that of the user's own command, until its first prompt.
func NameAfterCommand(tx *storage.Tx, id string, call contract.Message) error {
	session, is, err := unnamed(tx, id)
	if !is || !isPlaceholder(session.Title) {
		return err
	}
	return setTitle(tx, id, titleOfCommand(call))
}

func titleOfCommand(call contract.Message) string {
	return TitleOf("!" + strings.TrimSpace(gjson.GetBytes(call.ToolArgs, "command").Str))
}

// autoTitle names a session after its first prompt, if that prompt's index is at least from,
// and the session has no name or that of a command.
func autoTitle(tx *storage.Tx, id string, from int) error {
	session, is, err := unnamed(tx, id)
	if !is {
		return err
	}
	const page = 8
	provisional := isPlaceholder(session.Title)
	for start := 0; start < session.MessageCount; start += page {
		messages, err := tx.Messages(id, start, start+page)
		if err != nil {
			return err
		}
		for i, m := range messages {
			if !isPrompt(m) {
				provisional = provisional || m.AgentName == contract.ShellAgent && titleOfCommand(m) == session.Title
			} else if title := TitleOf(m.Content); provisional && title != "" && start+i >= from {
				return setTitle(tx, id, title)
			} else {
				return nil
			}
		}
	}
	return nil
}

func isPrompt(m contract.Message) bool { return m.Role == contract.RoleUser }

// TitleOf returns the title that a first prompt gives its task.
func TitleOf(prompt string) string {
	var title []rune
	for word := range strings.FieldsSeq(prompt) {
		if len(title) > 0 {
			title = append(title, ' ')
		}
		for _, r := range word {
			if title = append(title, r); len(title) > titleLength {
				return string(title[:titleLength]) + "…"
			}
		}
	}
	return string(title)
}
