package contract

// The methods that move tasks in and out, and that check the store. A transfer is a stream
// of bytes of any length, sent in pieces. It ends with the connection that began it.
const (
	// ArchiveBegin starts a transfer, and names it.
	ArchiveBegin Method[TransferParams, ByID] = "archive.begin"
	// ArchiveRead returns the next piece of an export or a backup.
	ArchiveRead Method[ByID, TransferStep] = "archive.read"
	// ArchiveWrite gives an import its next piece. A piece with no data is the end.
	ArchiveWrite Method[TransferPiece, TransferStep] = "archive.write"
	// ArchiveCheck reads the whole store, and reports what is wrong with it.
	ArchiveCheck Method[None, StoreReport] = "archive.check"
	// SearchRebuild discards the search index, and returns when it is built again.
	SearchRebuild Method[None, OK] = "search.rebuild"
)

// TransferKind says what a transfer carries, and in which direction.
type TransferKind string

// The kinds of transfer.
const (
	// TransferExport reads tasks as JSON Lines.
	TransferExport TransferKind = "export"
	// TransferMarkdown reads tasks as Markdown.
	TransferMarkdown TransferKind = "markdown"
	// TransferBackup reads a snapshot of the whole store.
	TransferBackup TransferKind = "backup"
	// TransferImport writes tasks as JSON Lines. A task whose id is taken is skipped.
	TransferImport TransferKind = "import"
)

// TransferParams are the params of [ArchiveBegin].
type TransferParams struct {
	Kind TransferKind `json:"kind"`
	// SessionIDs are the tasks to export. Without any, all are, oldest first.
	SessionIDs []string `json:"sessionIds,omitempty"`
}

// A TransferPiece is the params of [ArchiveWrite]. Data is base64 on the wire.
type TransferPiece struct {
	ID   string `json:"id"`
	Data []byte `json:"data,omitempty"`
}

// A TransferStep says how a transfer goes on.
type TransferStep struct {
	Data []byte `json:"data,omitempty"`
	// Percent is how much of an export or a backup is done.
	Percent int `json:"percent"`
	// Result comes with the last step.
	Result *TransferResult `json:"result,omitempty"`
}

// A TransferResult counts what a transfer carried, and what it left out.
type TransferResult struct {
	Sessions int `json:"sessions"`
	Messages int `json:"messages"`
	// Skipped counts the tasks that an import found stored already.
	Skipped int `json:"skipped,omitempty"`
	// Damaged counts the records that could not be read from the store.
	Damaged int `json:"damaged,omitempty"`
	// Problems name the lines that an import refused, each of which cost its task.
	Problems []string `json:"problems,omitempty"`
}

// A StoreReport is the result of [ArchiveCheck]. A sound store has no findings.
type StoreReport struct {
	Sessions int       `json:"sessions"`
	Messages int       `json:"messages"`
	Findings []Finding `json:"findings"`
	// Full is the refusal that a write would get now, if the disk is too full for it.
	Full string `json:"full,omitempty"`
}

// A Finding is something wrong in the store.
type Finding struct {
	SessionID string `json:"sessionId,omitempty"`
	Problem   string `json:"problem"`
}
