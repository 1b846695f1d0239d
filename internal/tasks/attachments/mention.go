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

// WithMentioned returns attached, and the images and PDFs in folder that a prompt names with an @.
// A file outside the folder is left to the Read tool, which asks first: not every prompt is
// written by the user.
func (s *Store) WithMentioned(ctx context.Context, attached []contract.Attachment, prompt, folder string) ([]contract.Attachment, error) {
	if folder == "" || !strings.Contains(prompt, "@") {
		return attached, nil
	}
	const most = 100
	for _, match := range mention().FindAllStringSubmatch(prompt, most) {
		place, err := files.Scope{Project: folder}.Resolve(match[1])
		if err != nil || place.Root != files.Workspace {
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
