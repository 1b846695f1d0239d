// Package inventory tells the user what a turn loads, from where and at what cost, and which files
// it skips. It serves /context and, through context.get, berth doctor.
package inventory

import (
	"context"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// A Source lists what one feature loads for a task, and what it skips. It starts no program. On a
// project's home the task has a group and a folder, and no id.
type Source func(context.Context, tools.Task) []contract.ContextEntry

// Tokens estimates what a text costs in a request.
func Tokens(text string) int {
	const bytesPerToken = 4
	return (len(text) + bytesPerToken - 1) / bytesPerToken
}

// ToolTokens estimates what offering these tools costs in a request.
func ToolTokens(offered ...contract.Tool) (tokens int) {
	for _, tool := range offered {
		tokens += Tokens(tool.Name + tool.Description + string(tool.Parameters))
	}
	return tokens
}
