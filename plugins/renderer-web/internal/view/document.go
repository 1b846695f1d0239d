package view

import "io"

// A Document is what the page is given before its first update.
type Document struct {
	// Theme and EnterSends are the settings that count from the first frame and the first key.
	Theme      string
	EnterSends bool
}

// Page writes the document that every address of the workbench serves.
func Page(w io.Writer, d Document) error { return templates.ExecuteTemplate(w, "page", d) }

// Locked writes the document for a visitor who has no token.
func Locked(w io.Writer) error { return templates.ExecuteTemplate(w, "locked", Document{}) }
