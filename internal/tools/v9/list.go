package v9

import (
	"encoding/json"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// A tool is one of the protocol's six.
type tool struct {
	name, description string
	effect            tools.Effect
	schema            func() json.RawMessage
	// prepare leaves what is wrong with the arguments in a. The details of the action's result
	// are the protocol's content.
	prepare func(e *execution, call tools.Call, a *args, place files.Place) tools.Action
}

func all() []tool {
	return []tool{readTool(), globTool(), grepTool(), writeTool(), editTool(), bashTool()}
}

// find returns the tool called name. For any other name, the effect is unknown.
func find(name string) (tool, bool) {
	for _, t := range all() {
		if t.name == name {
			return t, true
		}
	}
	return tool{}, false
}

// List serves tools.list.
func List(contract.None) (list contract.ToolList) {
	for _, t := range all() {
		list.Tools = append(list.Tools, contract.Tool{Name: t.name, Description: t.description, Risk: t.effect.Risk(), Parameters: t.schema()})
	}
	return list
}
