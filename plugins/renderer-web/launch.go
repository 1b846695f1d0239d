package main

import (
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"runtime"
)

// writeLaunchPage writes a file, which only this user can read, that leads to url. The
// browser is given its path, because any user can read a command line and the token in it.
func writeLaunchPage(url string) (path string, err error) {
	file, err := os.CreateTemp("", "berth-*.html")
	if err != nil {
		return "", err
	}
	const page = `<!doctype html><title>Berth</title><meta http-equiv="refresh" content="0;url=%s"><a href="%[1]s">Open Berth</a>`
	_, err = fmt.Fprintf(file, page, html.EscapeString(url))
	return file.Name(), errors.Join(err, file.Close())
}

// browserCommand returns the command that opens a file in the user's browser.
func browserCommand(path string) *exec.Cmd {
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("open", path)
	case "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", path)
	}
	return exec.Command("xdg-open", path)
}
