package contract

import "cmp"

// projectOf returns the host's record of a group's project, or a zero one.
func (b *Workbench) projectOf(group Group) Project {
	for _, p := range b.projects {
		if p.Path == string(group) {
			return p
		}
	}
	return Project{}
}

// A configNotice is what a window last said about the files of settings.
type configNotice struct {
	text string
	note *Note
}

// showConfigNotice notes a mistake in a config.toml, or a project's request for trust, once
// each time that it appears. It replaces no other note, and goes when its cause does.
func (w *Window) showConfigNotice() {
	text := cmp.Or(w.bench.settings.Notice, w.bench.projectOf(w.currentGroup()).Notice)
	if text == w.notice.text || w.note != nil && w.note != w.notice.note {
		return
	}
	if w.notice = (configNotice{text: text}); text != "" {
		w.notice.note = &Note{Text: text, IsError: true}
	}
	w.note = w.notice.note
}
