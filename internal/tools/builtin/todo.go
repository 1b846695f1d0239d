package builtin

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

const maxTodos = 50

type todoItem struct {
	Content string `json:"content" alias:"step,text,title,task,description"`
	Status  string `json:"status,omitempty" jsonschema:"enum=pending,enum=in_progress,enum=completed"`
}

type todoArgs struct {
	Todos []todoItem `json:"todos" alias:"items,plan,tasks" jsonschema_description:"The whole list, which replaces the last."`
}

func todo() tools.Tool {
	return tools.Define("TodoWrite", tools.Own, contract.CardTodo,
		"Show the user your to-do list. Use it for work of three or more steps, and update it as each begins and ends.", prepareTodo)
}

// prepareTodo keeps the list in the call's own row, so it goes with the transcript through a
// restart, a fork or a rewind.
func prepareTodo(_ context.Context, _ tools.Call, args todoArgs) (tools.Action, error) {
	if len(args.Todos) > maxTodos {
		return tools.Action{}, tools.CodeInvalid.Errorf("the list may have %d items: group the smaller ones", maxTodos)
	}
	marks := map[string]string{"pending": "[ ]", "in_progress": "[>]", "completed": "[x]", "done": "[x]", "cancelled": "[-]"}
	var lines []string
	var current string
	var finished int
	for i, item := range args.Todos {
		status, err := tools.Choose(fmt.Sprintf("todos[%d].status", i), item.Status, "pending", "in_progress", "completed", "done", "cancelled")
		if err != nil {
			return tools.Action{}, err
		}
		text := fmt.Sprintf("%.300s", contract.PrintableLine(item.Content))
		lines = append(lines, marks[status]+" "+text)
		if marks[status] == "[x]" {
			finished++
		} else if status == "in_progress" && current == "" {
			current = text
		}
	}
	result := tools.Result{Text: strings.Join(lines, "\n"), Summary: fmt.Sprintf("%d of %d done", finished, len(lines))}
	if len(lines) == 0 {
		result = tools.Result{Text: "The list is empty."}
	}
	return tools.Action{Subject: current, Run: func(context.Context) (tools.Result, error) { return result, nil }}, nil
}
