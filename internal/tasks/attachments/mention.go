package attachments

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// mention matches @PATH for the files that a model cannot read as text. The path may have
// spaces, as completion writes it, or quotes. It is slow to compile, so a start leaves that for later.
var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[\s(\[])@["']?([^@\n]{1,500}?\.(?:png|jpe?g|gif|webp|pdf))\b`)
})

// WithMentioned returns attached, and the images and PDFs of a task's project that a prompt names
// with an @. A file outside is left to the Read tool, which asks first: not every prompt is
// written by the user.
func (s *Store) WithMentioned(ctx context.Context, attached []contract.Attachment, prompt string, task contract.Session) ([]contract.Attachment, error) {
	if task.WorkingFolder() == "" || !strings.Contains(prompt, "@") {
		return attached, nil
	}
	const most = 100
	for _, match := range mention().FindAllStringSubmatch(prompt, most) {
		place, found := find(task, match[1])
		if !found {
			continue
		}
		data, err := place.Read(contract.MaxAttachment)
		if errors.Is(err, files.ErrTooLarge) {
			return nil, contract.CodeTooLarge.Errorf("%s is over %d MiB, the limit for an attachment: make it smaller, or take away its @", place, contract.MaxAttachment>>20)
		} else if err != nil {
			continue // words that only look like a path
		}
		put, err := s.Put(ctx, contract.File{Name: place.String(), Data: data})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(attached, func(a contract.Attachment) bool { return a.Ref == put.Attachment.Ref }) {
			attached = append(slices.Clip(attached), put.Attachment)
		}
	}
	return attached, nil
}

// find looks for a file in a task's worktree, and then in its project, where a user saves a screenshot.
func find(task contract.Session, name string) (files.Place, bool) {
	for _, folder := range []string{task.WorkingFolder(), string(task.Group)} {
		if place, err := (files.Scope{Project: folder}).Resolve(name); folder != "" && err == nil && place.Root == files.Workspace {
			if _, err := place.Stat(); err == nil {
				return place, true
			}
		}
	}
	return files.Place{}, false
}
