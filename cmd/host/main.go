// Host is the berth command, a local-first host for AI coding tasks. See docs/commands.md.
package main

import (
	"os"

	"github.com/berth/berth/internal/cli"
)

// version is set by the Makefile. Without it, the version is read from the build information.
var version string

func main() { os.Exit(cli.Main(version, os.Args[1:])) }
