// Package attachments keeps the files that prompts refer to, each named by the SHA-256
// of its bytes.
package attachments

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/berth/berth/pkg/contract"
)

// DirName is the name of the attachments' folder in the data folder.
const DirName = "attachments"

// maxName is the length in characters of the longest name.
const maxName = 255

// A Store is the attachments of one data folder.
type Store struct {
	dir  string
	room func(size int) error
}

// New returns the attachments of the data folder dir. Before each write, room is asked
// whether the disk can spare that many bytes.
func New(dir string, room func(size int) error) *Store {
	return &Store{filepath.Join(dir, DirName), room}
}

// Put implements [contract.AttachmentsPut].
func (s *Store) Put(_ context.Context, file contract.File) (contract.AttachmentResult, error) {
	name := fmt.Sprintf("%.*s", maxName, cmp.Or(strings.TrimSpace(file.Name), "file"))
	if len(file.Data) > contract.MaxAttachment {
		return contract.AttachmentResult{}, contract.CodeTooLarge.Errorf(
			"%q is over %d MiB, the limit for an attachment: name its path in the prompt instead", name, contract.MaxAttachment>>20)
	}
	attachment := contract.Attachment{
		Kind:     "file",
		Name:     name,
		Ref:      refOf(file.Data),
		MimeType: mimeType(file.Data),
		Size:     new(int64(len(file.Data))),
	}
	switch attachment.MimeType {
	case "image/png", "image/jpeg", "image/gif", "image/webp": // those that models accept
		attachment.Kind = "image"
	}
	if _, err := s.Read(attachment.Ref); err != nil {
		if err := s.write(attachment.Ref, file.Data); err != nil {
			return contract.AttachmentResult{}, fmt.Errorf("save %q: %w", name, err)
		}
	}
	return contract.AttachmentResult{Attachment: attachment}, nil
}

func (s *Store) write(ref string, data []byte) error {
	if err := s.room(len(data)); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(filepath.Join(s.dir, ref), bytes.NewReader(data))
}

// Get implements [contract.AttachmentsGet].
func (s *Store) Get(_ context.Context, p contract.AttachmentRef) (contract.AttachmentData, error) {
	return s.Read(p.Ref)
}

// Read returns the file with the given ref. One that is gone or damaged is NOT_FOUND.
func (s *Store) Read(ref string) (contract.AttachmentData, error) {
	missing := contract.CodeNotFound.Errorf("the attachment %.80q is not in the data folder: attach the file again", ref)
	if sum, err := hex.DecodeString(ref); err != nil || len(sum) != sha256.Size {
		return contract.AttachmentData{}, missing
	}
	data, err := os.ReadFile(filepath.Join(s.dir, ref))
	if errors.Is(err, fs.ErrNotExist) || err == nil && refOf(data) != ref {
		return contract.AttachmentData{}, missing
	}
	return contract.AttachmentData{MimeType: mimeType(data), Data: data}, err
}

func refOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func mimeType(data []byte) string {
	mime, _, _ := strings.Cut(http.DetectContentType(data), ";")
	return mime
}
