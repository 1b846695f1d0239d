package checkpoint

import (
	"context"
	"strings"

	"github.com/berth/berth/internal/workdir/git"
)

// Between looks at those paths of a working folder that are wanted and that differ between two commits.
// It returns the ones which are still as the newer commit has them, and what that holds at the others.
func Between(ctx context.Context, repo git.Repo, older, newer string, wanted func(path string) bool) (untouched []string, held map[string]File, err error) {
	moved, err := repo.Run(ctx, "diff-tree -r -z --no-renames ? ? -- ./?", older, newer, repo.Prefix)
	if err != nil {
		return nil, nil, err
	}
	list, err := repo.Run(ctx, "diff-index -z --name-only --no-renames --ignore-submodules=all ? -- ./?", newer, repo.Prefix)
	if err != nil {
		return nil, nil, err
	}
	touched := pathSet{}
	for name := range strings.SplitSeq(list, "\x00") {
		touched[name] = true
	}
	c, blobs, held := checkout{repo: repo}, map[string]blob{}, map[string]File{}
	for parts := strings.Split(moved, "\x00"); len(parts) >= 2; parts = parts[2:] {
		f, name := strings.Fields(parts[0]), c.local(parts[1]) // oldMode newMode oldID newID status
		switch b := blobOf(f[1], f[3]); {
		case !wanted(name):
		case b.id == "":
			held[name] = File{}
		case touched[parts[1]]:
			blobs[name], held[name] = b, File{Version: Version{ID: "blob " + b.id}, Lost: true}
		default:
			untouched = append(untouched, name)
		}
	}
	if len(blobs) == 0 {
		return untouched, held, nil
	}
	found, err := c.committed(ctx, blobs)
	for name, file := range found {
		file.settled = nil
		held[name] = file
	}
	return untouched, held, err
}
