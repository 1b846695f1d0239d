package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// The ways for a tool to fail.
const (
	codeAborted      contract.ErrorCode = "TOOL_ABORTED"
	codeBinary       contract.ErrorCode = "TOOL_BINARY_CONTENT"
	codeBusy         contract.ErrorCode = "TOOL_BUSY"
	codeDenied       contract.ErrorCode = "TOOL_DENIED"
	codeFailed       contract.ErrorCode = "TOOL_FAILED"
	codeInvalid      contract.ErrorCode = "INVALID_ARGUMENT"
	codeNoProject    contract.ErrorCode = "WORKSPACE_REQUIRED"
	codeNoShell      contract.ErrorCode = "SHELL_NOT_FOUND"
	codeNoTool       contract.ErrorCode = "TOOL_NOT_FOUND"
	codeOutside      contract.ErrorCode = "PATH_OUTSIDE_WORKSPACE"
	codeShellChanged contract.ErrorCode = "COMMAND_SHELL_CHANGED"
	codeTimeout      contract.ErrorCode = "TOOL_TIMEOUT"
)

// A failure is the content of a call that failed. Its message is written for the model.
type failure struct {
	Message       string             `json:"error"`
	Code          contract.ErrorCode `json:"code"`
	SuggestedTool string             `json:"suggestedTool,omitempty"`
	SuggestedArgs map[string]string  `json:"suggestedArgs,omitempty"`
	// Stdout and Stderr are what a command printed before it was ended.
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func failf(code contract.ErrorCode, format string, values ...any) *failure {
	return &failure{Message: fmt.Sprintf(format, values...), Code: code}
}

// cannot is the failure to do something with a file, under the path that the model knows it by.
func cannot(verb string, place files.Place, err error) *failure {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return failf(codeFailed, "cannot %s %s: %v", verb, place, err)
}

func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	return failf(codeFailed, "%v", err)
}

// resultOf puts a tool's content, or else its failure, in the protocol's envelope.
func resultOf(content any, err error) contract.ToolResult {
	if err == nil {
		return contract.ToolResult{OK: true, Content: marshal(content)}
	}
	f := failureOf(err)
	if content == nil {
		content = f
	}
	return contract.ToolResult{
		Content:   marshal(content),
		IsError:   true,
		ErrorCode: f.Code,
		Denied:    f.Code == codeDenied || f.Code == codeOutside || strings.HasSuffix(string(f.Code), "_DISABLED_IN_PLAN"),
	}
}

// marshal leaves <, > and & as they are, for a model may read the JSON.
func marshal(content any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(content) // every content is plain data
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}
