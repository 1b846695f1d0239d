package checkpoint

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A copy is a file named by the digest of the bytes that it stands for. Its first line is
// "BASE HEAD TAIL": those bytes are the first HEAD bytes of the copy BASE, the rest of the file,
// and BASE's last TAIL bytes. So a small edit of a large file takes little room.

const noBase = "-"

// copyPath lies among the task's snapshots, which are removed with it.
func (s *Service) copyPath(sessionID, id string) string {
	return filepath.Join(s.Store.Dir(), "snapshots", sessionID, "checkpoints", id)
}

// keep stores a copy of f. base, if it has bytes, is already kept.
func (s *Service) keep(sessionID string, f, base File) error {
	path := s.copyPath(sessionID, f.ID)
	if _, err := os.Stat(path); err == nil || f.Lost || !f.Exists() {
		return nil
	}
	head, tail, most := 0, 0, min(len(f.Data), len(base.Data))
	for head < most && f.Data[head] == base.Data[head] {
		head++
	}
	for head+tail < most && f.Data[len(f.Data)-1-tail] == base.Data[len(base.Data)-1-tail] {
		tail++
	}
	if head+tail < max(len(f.Data)/2, 4096) {
		base.ID, head, tail = noBase, 0, 0
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", append(fmt.Appendln(nil, base.ID, head, tail), f.Data[head:len(f.Data)-tail]...), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Load returns a version with its bytes. It is Lost if there is no sound copy.
func (s *Service) Load(sessionID string, v Version) File {
	if !v.Exists() {
		return File{}
	}
	if data := s.assemble(sessionID, v.ID, map[string]bool{}); digest(data) == v.ID {
		return File{Version: v, Data: data}
	}
	return File{Version: v, Lost: true}
}

// assemble returns the bytes of a copy, or anything if it is damaged.
func (s *Service) assemble(sessionID, id string, seen map[string]bool) []byte {
	if id == noBase || seen[id] || !filepath.IsLocal(id) {
		return nil
	}
	seen[id] = true
	stored, _ := os.ReadFile(s.copyPath(sessionID, id))
	header, middle, _ := bytes.Cut(stored, []byte("\n"))
	var baseID string
	var head, tail uint32
	if _, err := fmt.Sscan(string(header), &baseID, &head, &tail); err != nil {
		return nil
	}
	base := s.assemble(sessionID, baseID, seen)
	if int64(head)+int64(tail) > int64(len(base)) {
		return nil
	}
	return slices.Concat(base[:head], middle, base[len(base)-int(tail):])
}
