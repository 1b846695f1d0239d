// Command apidiff fails if the exported Go API of pkg/ or testscripts has changed in a way
// that could break a program written against the last release. It is a module of its own, so
// that Berth does not depend on its libraries. Run it in its folder:
//
//	go run .           compares the API with the baseline
//	go run . -update   makes the API the baseline, at a release
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const (
	module = "github.com/berth/berth"
	// baseline has the export data of each package, at the package's path in the module.
	baseline  = "baseline"
	extension = ".export"
)

func main() {
	source := flag.String("source", "../../..", "the `folder` of Berth's source")
	update := flag.Bool("update", false, "write the baseline")
	flag.Parse()
	log.SetFlags(0)

	current, err := load(*source, "./pkg/...", "./testscripts/...")
	if err == nil && *update {
		err = save(baseline, current)
	} else if err == nil {
		err = check(baseline, current)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// load returns the packages in dir that match the patterns, and that another module can import.
func load(dir string, patterns ...string) ([]*types.Package, error) {
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, patterns...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("the packages do not compile")
	}
	var public []*types.Package
	for _, p := range loaded {
		if p.Name != "main" && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			public = append(public, p.Types)
		}
	}
	return public, nil
}

func save(dir string, current []*types.Package) error {
	for _, p := range current {
		var data bytes.Buffer
		// With an empty set of files, no local path gets into the data.
		if err := gcexportdata.Write(&data, token.NewFileSet(), p); err != nil {
			return err
		}
		path := filepath.Join(dir, strings.TrimPrefix(p.Path(), module)+extension)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func read(dir string) (released []*types.Package, err error) {
	files, imports := os.DirFS(dir), map[string]*types.Package{}
	err = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		name, ok := strings.CutSuffix(path, extension)
		if err != nil || !ok {
			return err
		}
		data, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		p, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), imports, module+"/"+name)
		released = append(released, p)
		return err
	})
	if err == nil && len(released) == 0 {
		err = fmt.Errorf("%s has no packages", dir)
	}
	return released, err
}

// check returns an error that lists the incompatible changes since the baseline in dir.
func check(dir string, current []*types.Package) error {
	released, err := read(dir)
	if err != nil {
		return fmt.Errorf("read the baseline: %w", err)
	}
	var breaks []string
	report := apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: released}, &apidiff.Module{Path: module, Packages: current})
	for _, change := range report.Changes {
		if !change.Compatible {
			breaks = append(breaks, change.Message)
		}
	}
	if len(breaks) == 0 {
		return nil
	}
	slices.Sort(breaks)
	return fmt.Errorf("these changes break programs written against the last release; add to the API instead:\n\t%s", strings.Join(breaks, "\n\t"))
}
