// Dist builds the release archives and their checksums into dist/. It is run by make dist,
// from the root of the repository, and needs no tar, zip or sha256sum.
//
//	go run ./internal/dev/dist -version v1.0.0 linux/amd64 windows/arm64
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const out = "dist"

func main() {
	log.SetFlags(0)
	version := flag.String("version", "dev", "what berth version reports")
	flags := flag.String("flags", "", "more flags for go build")
	flag.Parse()
	if err := release(*version, strings.Fields(*flags), flag.Args()); err != nil {
		log.Fatal("dist: ", err)
	}
}

func release(version string, flags, platforms []string) error {
	if err := errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o755)); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		system, arch, ok := strings.Cut(platform, "/")
		if !ok {
			return fmt.Errorf("%q is not a platform, such as linux/amd64", platform)
		}
		name, archive, err := target{version, system, arch, flags}.archive()
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

type target struct {
	version, system, arch string
	flags                 []string
}

// archive returns one platform's file, which unpacks into a folder of the same name.
func (t target) archive() (name string, data []byte, err error) {
	stage, err := os.MkdirTemp(out, "stage")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	name = fmt.Sprintf("berth-%s-%s-%s", strings.ReplaceAll(t.version, "/", "-"), t.system, t.arch)
	if err := errors.Join(t.addPrograms(filepath.Join(stage, name)), addText(filepath.Join(stage, name))); err != nil {
		return "", nil, err
	}
	var packed bytes.Buffer
	if t.system == "windows" {
		w := zip.NewWriter(&packed)
		err = errors.Join(w.AddFS(os.DirFS(stage)), w.Close())
		return name + ".zip", packed.Bytes(), err
	}
	gz := gzip.NewWriter(&packed)
	w := tar.NewWriter(gz)
	err = errors.Join(w.AddFS(os.DirFS(stage)), w.Close(), gz.Close())
	return name + ".tar.gz", packed.Bytes(), err
}

func (t target) addPrograms(dir string) error {
	packages, err := fs.Glob(os.DirFS("."), "plugins/renderer-*")
	if err != nil {
		return err
	}
	for _, pkg := range append(packages, "cmd/host") {
		program := filepath.Base(pkg)
		if program == "host" {
			program = "berth"
		}
		if t.system == "windows" {
			program += ".exe"
		}
		build := exec.Command("go", "build", "-ldflags", "-s -w -X main.version="+t.version, "-o", filepath.Join(dir, program))
		build.Args = append(append(build.Args, t.flags...), "./"+pkg)
		build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.system, "GOARCH="+t.arch)
		build.Stderr = os.Stderr
		if err := build.Run(); err != nil {
			return fmt.Errorf("build %s: %w", pkg, err)
		}
	}
	return nil
}

// addText adds the manual, and the completions that this machine's own bin/berth prints.
func addText(dir string) error {
	if err := os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(dir, "completions"), 0o755); err != nil {
		return err
	}
	for shell, file := range map[string]string{"bash": "berth.bash", "zsh": "_berth", "fish": "berth.fish", "powershell": "berth.ps1"} {
		script, err := exec.Command(filepath.Join("bin", "berth"), "completion", shell).Output()
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "completions", file), script, 0o644)
		}
		if err != nil {
			return fmt.Errorf("write the completions for %s: %w", shell, err)
		}
	}
	for _, file := range []string{"README.md", "LICENSE"} {
		text, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, file), text, 0o644)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
