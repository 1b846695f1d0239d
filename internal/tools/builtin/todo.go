package builtin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// TodoName is the name of the tool that sets the to-do list.
const TodoName = "TodoWrite"

const maxTodos = 50

// A Todo is one item of a [TodoList].
type Todo struct {
	Content string `json:"content" alias:"step,text,title,task,description"`
	Status  string `json:"status,omitempty" jsonschema:"enum=pending,enum=in_progress,enum=completed"`
}

// A TodoList is the arguments of that tool.
type TodoList struct {
	Todos []Todo `json:"todos" alias:"items,plan,tasks" jsonschema_description:"The whole list, which replaces the last."`
}

func todo() tools.Tool {
	return tools.Define(TodoName, tools.Own, contract.CardTodo,
		"Show the user your to-do list. Use it for work of three or more steps, and update it as each begins and ends.", prepareTodo)
}

// prepareTodo keeps the list in the call's own row, so it goes with the transcript through a
// restart, a fork or a rewind.
func prepareTodo(_ context.Context, _ tools.Call, list TodoList) (_ tools.Action, err error) {
	if len(list.Todos) > maxTodos {
		return tools.Action{}, tools.CodeInvalid.Errorf("the list may have %d items: group the smaller ones", maxTodos)
	}
	for i, item := range list.Todos {
		list.Todos[i].Status, err = tools.Choose(fmt.Sprintf("todos[%d].status", i), item.Status, "pending", "in_progress", "completed", "done", "cancelled")
		if err != nil {
			return tools.Action{}, err
		}
	}
	current, result := list.Show()
	return tools.Action{Subject: current, Run: func(context.Context) (tools.Result, error) { return result, nil }}, nil
}

// Show returns the item in progress, and the list as its card has it.
func (list TodoList) Show() (current string, _ tools.Result) {
	marks := map[string]string{"in_progress": "[>]", "completed": "[x]", "done": "[x]", "cancelled": "[-]"}
	var lines []string
	var finished int
	for _, item := range list.Todos {
		text := fmt.Sprintf("%.300s", contract.PrintableLine(item.Content))
		lines = append(lines, cmp.Or(marks[item.Status], "[ ]")+" "+text)
		if marks[item.Status] == "[x]" {
			finished++
		} else if item.Status == "in_progress" && current == "" {
			current = text
		}
	}
	if len(lines) == 0 {
		return "", tools.Result{Text: "The list is empty."}
	}
	return current, tools.Result{Text: strings.Join(lines, "\n"), Summary: fmt.Sprintf("%d of %d done", finished, len(lines))}
}
