package sessions

import (
	"slices"
	"strings"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// titleLength is how many characters of a prompt make a title.
const titleLength = 48

// chosenTitles has the title of each session that the user named like a placeholder.
const chosenTitles storage.SessionTable[string] = "chosenTitles"

func isPlaceholder(title string) bool {
	return slices.Contains([]string{"", contract.DefaultTitle, "New chat", "新建任务", "新对话"}, strings.TrimSpace(title))
}

func rename(tx *storage.Tx, id, title string) error {
	_, err := tx.UpdateSession(id, func(session *contract.Session) { session.Title, session.UpdatedAt = title, tx.Now() })
	if err == nil && isPlaceholder(title) && strings.TrimSpace(title) != "" {
		err = chosenTitles.Put(tx, id, "", title)
	}
	return err
}

// autoTitle names a session that has no name after its first prompt, if that prompt's
// index is at least from.
func autoTitle(tx *storage.Tx, id string, from int) error {
	session, err := tx.Session(id)
	if err != nil || !isPlaceholder(session.Title) {
		return err
	}
	if chosen, found, err := chosenTitles.Get(tx, id, ""); err != nil || found && chosen == session.Title {
		return err
	}
	const page = 8
	for start := 0; start < session.MessageCount; start += page {
		messages, err := tx.Messages(id, start, start+page)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(messages, isPrompt)
		if i < 0 {
			continue
		}
		if title := TitleOf(messages[i].Content); title != "" && start+i >= from {
			_, err = tx.UpdateSession(id, func(session *contract.Session) { session.Title = title })
		}
		return err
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
