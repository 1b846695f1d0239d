// Typecheck checks the module's source and tests as other systems see them:
//
//	go run ./internal/dev/typecheck darwin/arm64 windows/amd64
//
// It takes seconds where go vet takes minutes, because it compiles no library for them.
package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	for _, platform := range os.Args[1:] {
		if err := check(".", platform); err != nil {
			fmt.Fprintf(os.Stderr, "%s:\n%v\n", platform, err)
			os.Exit(1)
		}
	}
}

// check returns the errors that the compiler would find in the packages under dir.
func check(dir, platform string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	system, arch, _ := strings.Cut(platform, "/")
	loaded, err := packages.Load(&packages.Config{
		Mode:  packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax,
		Dir:   dir,
		Env:   append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"),
		Tests: true,
		ParseFile: func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
			file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
			if err == nil && !strings.HasPrefix(name, dir+string(filepath.Separator)) {
				dropBodies(file)
			}
			return file, err
		},
	}, "./...")
	if err != nil {
		return err
	}
	var found []error
	for _, pkg := range loaded {
		if strings.HasSuffix(pkg.ID, ".test") {
			continue // The main package of a test is generated outside dir, and has lost its bodies.
		}
		for _, err := range pkg.Errors {
			found = append(found, err)
		}
	}
	return errors.Join(found...)
}

// dropBodies leaves only the declarations of a library's file, which are all that its users need.
func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}
