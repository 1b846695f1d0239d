//go:build unix

package v9

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/tools/toolstest"
	"github.com/berth/berth/pkg/contract"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type rig struct {
	*toolstest.Rig
	service *Service
}

func newRig(t testing.TB, mode contract.PermissionMode) rig {
	r := toolstest.New(t, mode)
	return rig{r, &Service{Runner: r.Runner, Permissions: r.Permissions, Review: r.Review, Shell: toolstest.Shell}}
}

func (r rig) call(name, args string) contract.ExecuteParams {
	return contract.ExecuteParams{
		ToolCallRef: contract.ToolCallRef{SessionID: r.ID, ToolCallID: "call"}, ToolName: name, Args: json.RawMessage(args),
		ExpectedCommandShellID: "bash", ExpectedCommandShellDialect: "posix",
	}
}

func (r rig) execute(ctx context.Context, p contract.ExecuteParams) contract.ToolResult {
	return must(r.service.Execute(ctx, p, []string{"HOME=" + r.Home}, func(contract.ToolOutput) {}))
}

func (r rig) run(name, args string) contract.ToolResult {
	return r.execute(r.Context(), r.call(name, args))
}

// ask starts a call, and returns its request and a function that awaits its result.
func (r rig) ask(ctx context.Context, p contract.ExecuteParams) (contract.PermissionRequest, func() contract.ToolResult) {
	r.Helper()
	done := make(chan contract.ToolResult, 1)
	go func() { done <- r.execute(ctx, p) }()
	select {
	case request := <-r.Requests:
		return request, func() contract.ToolResult { return <-done }
	case result := <-done:
		r.Fatalf("%s did not ask: %s", p.Args, result.Content)
		panic("unreachable")
	}
}

// want checks a result's code, and the JSON at each path of its content that follows.
func (r rig) want(result contract.ToolResult, code contract.ErrorCode, pathsAndValues ...any) {
	r.Helper()
	if result.ErrorCode != code || result.OK != (code == "") {
		r.Errorf("got code %q, want %q: %.300s", result.ErrorCode, code, result.Content)
	}
	for i := 0; i < len(pathsAndValues); i += 2 {
		path := pathsAndValues[i].(string)
		if got, want := gjson.GetBytes(result.Content, path).String(), fmt.Sprint(pathsAndValues[i+1]); got != want {
			r.Errorf("%s is %.300q, want %.300q", path, got, want)
		}
	}
}
