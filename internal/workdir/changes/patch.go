package changes

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/ascii85"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

// maxPatch is the size in bytes of the largest patch that fits in a reply.
const maxPatch = 32 << 20

// Patch implements [contract.ChangesPatch].
func (s *Service) Patch(ctx context.Context, p contract.PatchParams) (result contract.Patch, err error) {
	t, err := s.task(p.SessionID)
	if err != nil {
		return result, err
	}
	turns, turn := t.turns(), ""
	if p.Turn < 0 || p.Turn > len(turns) {
		return result, contract.CodeInvalidParams.Errorf("there is no turn %d: files were changed in %s of this task", p.Turn, english.Plural(len(turns), "turn", ""))
	} else if p.Turn > 0 {
		turn = turns[p.Turn-1]
	}
	files, err := t.files(turn)
	if err != nil {
		return result, err
	}
	w := patchWriter{hash: sha1.New}
	if t.WorkingFolder() != "" {
		repo, err := s.Checkpoints.Repo(ctx, t.WorkingFolder(), rpc.PeerOf(ctx).Env)
		if result.NotRecorded, w.prefix = t.missed(err), repo.Prefix; err == nil {
			if format, _ := repo.Run(ctx, "rev-parse --show-object-format"); format == "sha256" {
				w.hash = sha256.New
			}
		}
	}
	for _, f := range files {
		if f.lost() {
			result.Omitted = append(result.Omitted, f.path)
		} else if w.file(f); w.Len() > maxPatch {
			return contract.Patch{}, contract.CodeTooLarge.Errorf("the patch is over %d MiB: take one turn at a time, or use git in %s", maxPatch>>20, t.WorkingFolder())
		}
	}
	result.Patch = append([]byte{}, w.Bytes()...)
	return result, nil
}

// A patchWriter writes files in the format of git diff --binary.
type patchWriter struct {
	bytes.Buffer
	// prefix leads from the top of the repository to the working folder.
	prefix string
	hash   func() hash.Hash
}

func (w *patchWriter) file(f *file) {
	before, after := f.before, f.after
	if before.Exists() && after.Exists() && before.Mode.Type() != after.Mode.Type() { // git has no patch from a file to a link
		for _, half := range []*file{{from: f.from, path: f.from, before: before}, {from: f.path, path: f.path, after: after}} {
			half.compare()
			w.file(half)
		}
		return
	}
	from, to := quote("a/"+w.prefix+f.from), quote("b/"+w.prefix+f.path)
	fmt.Fprintln(w, "diff --git", from, to)
	switch {
	case !before.Exists():
		from = "/dev/null"
		fmt.Fprintln(w, "new file mode", after.GitMode())
	case !after.Exists():
		to = "/dev/null"
		fmt.Fprintln(w, "deleted file mode", before.GitMode())
	case before.GitMode() != after.GitMode():
		fmt.Fprintf(w, "old mode %s\nnew mode %s\n", before.GitMode(), after.GitMode())
	}
	if f.from != f.path {
		fmt.Fprintf(w, "rename from %s\nrename to %s\n", quote(w.prefix+f.from), quote(w.prefix+f.path))
	}
	if before.ID == after.ID {
		return
	}
	fmt.Fprintf(w, "index %x..%x", w.blobID(before), w.blobID(after))
	if before.Exists() && after.Exists() && before.GitMode() == after.GitMode() {
		fmt.Fprint(w, " ", after.GitMode())
	}
	w.WriteByte('\n')
	if f.binary() {
		w.WriteString("GIT binary patch\n")
		w.literal(after.Data)
		w.literal(before.Data) // for git apply --reverse
	} else if len(f.hunks) > 0 {
		fmt.Fprintf(w, "--- %s\n+++ %s\n", from, to)
	}
	for _, h := range f.hunks {
		fmt.Fprintln(w, h.header)
		for _, line := range h.lines {
			if w.WriteString(line); !strings.HasSuffix(line, "\n") {
				w.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
}

func (w *patchWriter) blobID(f checkpoint.File) []byte {
	h := w.hash()
	if !f.Exists() {
		return make([]byte, h.Size())
	}
	fmt.Fprintf(h, "blob %d\x00%s", len(f.Data), f.Data)
	return h.Sum(nil)
}

// literal writes bytes deflated, in lines of git's base 85 that each begin with their length.
func (w *patchWriter) literal(data []byte) {
	const (
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var deflated bytes.Buffer
	z := zlib.NewWriter(&deflated)
	_, _ = z.Write(data) // a buffer cannot fail
	z.Close()
	fmt.Fprintln(w, "literal", len(data))
	for line := range slices.Chunk(deflated.Bytes(), len(lengths)) {
		w.WriteByte(lengths[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			encoded := []byte("!!!!!") // zero, which ascii85 would shorten
			if padded != [4]byte{} {
				ascii85.Encode(encoded, padded[:])
			}
			for _, c := range encoded {
				w.WriteByte(digits[c-'!'])
			}
		}
		w.WriteByte('\n')
	}
	w.WriteByte('\n')
}

// quote writes a name as git reads it.
func quote(name string) string {
	var quoted strings.Builder
	for _, c := range []byte(name) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, c)
		} else {
			quoted.WriteByte(c)
		}
	}
	if quoted.Len() == len(name) && !strings.Contains(name, " ") {
		return name
	}
	return `"` + quoted.String() + `"`
}
