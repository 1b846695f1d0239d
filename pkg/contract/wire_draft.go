package contract

// MaxAttachment is the size in bytes of the largest attachment.
const MaxAttachment = 20 << 20

// A Draft is what has been typed for a session, and not sent.
type Draft struct {
	SessionID   string       `json:"sessionId"`
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Version comes from the same counter as a summary's.
	Version int64 `json:"version,omitempty"`
}

// An Attachment refers to a file that the host keeps.
type Attachment struct {
	// Kind is "image" or "file".
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Ref      string `json:"ref"`
	MimeType string `json:"mimeType,omitempty"`
	Size     *int64 `json:"size,omitempty"`
}

// The methods for drafts and attachments. None of them changes a summary.
const (
	// DraftsSet replaces a session's draft, and returns it with its version.
	DraftsSet Method[Draft, DraftResult] = "drafts.set"
	// DraftsGet returns a session's draft, which is empty if none is stored.
	DraftsGet Method[BySession, DraftResult] = "drafts.get"
	// AttachmentsPut stores a file. The same bytes give the same ref.
	AttachmentsPut Method[File, AttachmentResult] = "attachments.put"
	// AttachmentsGet returns a stored file's bytes.
	AttachmentsGet Method[AttachmentRef, AttachmentData] = "attachments.get"
)

// DraftChanged says that a draft was saved or cleared.
const DraftChanged Event[DraftResult] = "draft.changed"

// DraftResult carries one draft.
type DraftResult struct {
	Draft Draft `json:"draft"`
}

// A File is an attachment that is not stored yet. Data is base64 on the wire.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// AttachmentResult is the result of [AttachmentsPut].
type AttachmentResult struct {
	Attachment Attachment `json:"attachment"`
}

// AttachmentRef is the params of [AttachmentsGet].
type AttachmentRef struct {
	Ref string `json:"ref"`
}

// The kinds of an [Attachment].
const (
	AttachedImage = "image"
	AttachedFile  = "file"
)

// AttachmentData is the result of [AttachmentsGet]. The type is judged from the bytes.
type AttachmentData struct {
	MimeType string `json:"mimeType"`
	Data     []byte `json:"data"`
}
