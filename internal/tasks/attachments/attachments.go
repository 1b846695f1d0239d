// Package attachments keeps the files that prompts refer to, each once, under a ref that
// is made from its bytes.
package attachments

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// maxName is the length in characters of the longest name.
const maxName = 255

// A Store is the attachments of one store.
type Store struct {
	store  *storage.Store
	scaled scaledImages
}

// New returns the attachments of store.
func New(store *storage.Store) *Store { return &Store{store: store} }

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
		MimeType: mimeType(file.Data),
		Size:     new(int64(len(file.Data))),
	}
	switch attachment.MimeType {
	case "image/png", "image/jpeg", "image/gif", "image/webp": // those that models accept
		attachment.Kind = contract.AttachedImage
	}
	var err error
	attachment.Ref, err = storage.Write(s.store, func(tx *storage.Tx) (string, error) { return tx.PutBlob(file.Data) })
	return contract.AttachmentResult{Attachment: attachment}, err
}

// Get implements [contract.AttachmentsGet].
func (s *Store) Get(_ context.Context, p contract.AttachmentRef) (contract.AttachmentData, error) {
	return s.Read(p.Ref)
}

// Read returns the file with the given ref, or NOT_FOUND.
func (s *Store) Read(ref string) (contract.AttachmentData, error) {
	data, err := storage.Read(s.store, func(tx *storage.Tx) ([]byte, error) { return tx.Blob(ref) })
	if data == nil {
		data = []byte{} // an empty file is "" on the wire, not null
	}
	return contract.AttachmentData{MimeType: mimeType(data), Data: data}, err
}

func mimeType(data []byte) string {
	mime, _, _ := strings.Cut(http.DetectContentType(data), ";")
	return mime
}
