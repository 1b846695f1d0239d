package testscripts

import (
	"context"
	"fmt"
	"os"
	"testing"
)

// installAgent puts a small outside agent on PATH. It asks the scripted model what to do, even
// where berth itself has no provider.
func (sc *scene) installAgent(_ context.Context, args []string) error {
	t, ok := sc.t.(testing.TB)
	if args[0] != "agent" || !ok {
		return errUsage
	}
	agent := build(t, berthSource(t), "./internal/engine/acp/acptest/cmd/acptest", "acptest")
	script := fmt.Sprintf("#!/bin/sh\nOPENAI_BASE_URL=%q exec %q\n", sc.model.URL, agent)
	return os.WriteFile(sc.path(binDir, args[1]), []byte(script), 0o700)
}
