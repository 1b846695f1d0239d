package plans

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxSlugChars = 64
	// maxSlugBytes keeps a name within what file systems allow.
	maxSlugBytes = 200
)

// writeArtifact saves a plan as a new file of the project. With ignored, it gives the folder a
// .gitignore that hides all in it, unless the user has put one there.
func writeArtifact(project string, kind contract.Mode, title, markdown string, ignored bool) (files.Place, error) {
	folder, err := locate(project, ".pi/"+string(kind))
	if err != nil {
		return folder, err
	}
	if _, err := folder.Join("../..").Stat(); err != nil {
		return folder, refuse("WORKSPACE_REQUIRED", "the project's folder %s is missing: put it back, or relink the project", project)
	}
	if ignored {
		_ = folder.Join(".gitignore").Create([]byte("*\n")) // any real fault meets the plan's own file too
	}
	stem := cmp.Or(slug(title), string(kind)) + time.Now().Format("-20060102-1504")
	for n, name := 2, stem; n < 10_000; n, name = n+1, fmt.Sprintf("%s-%d", stem, n) {
		file := folder.Join(name + ".md")
		if err = file.Create([]byte(markdown)); err == nil {
			return file, nil
		} else if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return folder, refuse("ARTIFACT_PATH_UNSAFE", "cannot save the plan in %s: %v", folder, err)
}

// locate refuses a path of the project that has a link in it, wherever that leads.
func locate(project, path string) (files.Place, error) {
	place, err := files.Scope{Project: project}.Resolve(path)
	if err != nil || place.Root != files.Workspace || place.String() != path {
		return place, refuse("ARTIFACT_PATH_UNSAFE", "%s leads through a link: replace that with a folder", path)
	}
	return place, nil
}

func slug(title string) string {
	words := strings.FieldsFunc(title, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	var b strings.Builder
	for i, r := range []rune(strings.Join(words, "-")) {
		if i == maxSlugChars || b.Len() > maxSlugBytes {
			break
		}
		if r < utf8.RuneSelf {
			r = unicode.ToLower(r)
		}
		b.WriteRune(r)
	}
	return strings.TrimSuffix(b.String(), "-")
}

func artifactOf(file files.Place, data []byte) contract.Artifact {
	return contract.Artifact{RelativePath: file.String(), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), SizeBytes: len(data)}
}

// checkArtifact makes sure that the file still holds the plan that the user read.
func checkArtifact(project string, want contract.Artifact) error {
	file, err := locate(project, want.RelativePath)
	var data []byte
	if err == nil {
		data, err = file.Read(maxMarkdown)
	}
	switch {
	case err != nil && !errors.Is(err, files.ErrTooLarge):
		return refuse("ARTIFACT_NOT_READY", "%s cannot be read: put it back, or reject the plan and ask for a new one", want.RelativePath)
	case artifactOf(file, data) != want:
		return refuse("ARTIFACT_HASH_MISMATCH", "%s was changed: put it back, or reject the plan and ask for a new one", want.RelativePath)
	}
	return nil
}
