// Command acptest is the outside agent of scenarios. Its arguments are the quirks that package acptest lists.
package main

import (
	"os"

	"github.com/berth/berth/internal/engine/acp/acptest"
)

func main() { acptest.Serve(os.Args[1:]...) }
