package server

import (
	"path/filepath"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// A folderListing is what a folder picker last read, so that a frame does not read the disk.
type folderListing struct {
	contract.FolderList
	query string
	read  bool
}

func (d *dialog) folderPicker(f contract.Frame) *view.Dialog {
	v := &view.Dialog{Title: "Open a project", Search: "Type a path, or choose a folder", Empty: "No folders here."}
	v.Submit = &view.Item{Label: "Open", Do: "open-project"}
	base := f.Group
	if d.name == "relink" {
		base = contract.Temporary // the project's own folder may be gone
		v.Title, v.Submit = "Where is "+groupOf(f, d.id).Name+" now?", &view.Item{Label: "Relink to", Do: "relink", ID: d.id}
	}
	l := &d.folders
	if !l.read || l.query != d.query {
		l.FolderList, d.err = contract.ListFolders(d.query, base)
		l.query, l.read = d.query, true
	}
	enter := func(icon, label, path string) view.Item {
		const separator = string(filepath.Separator)
		return view.Item{Icon: icon, Label: label, Do: "query", Value: strings.TrimSuffix(path, separator) + separator}
	}
	for _, path := range l.Folders[:min(len(l.Folders), maxItems)] {
		v.Items = append(v.Items, enter("folder", filepath.Base(path), path))
	}
	if l.Parent != "" {
		up := enter("", "Up", l.Parent)
		v.Buttons = []view.Item{up}
	}
	if !l.Exact { // with no button, Enter goes into the first folder that matches
		v.Submit, v.Empty = nil, "There is no such folder."
		return v
	}
	v.Submit.Label, v.Submit.Value = v.Submit.Label+" "+filepath.Base(l.Path), l.Path
	return v
}
