package mcp

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/tools/mcp/client"
	"github.com/berth/berth/pkg/contract"
)

// prompts is a [commands.Source]. A list never waits for a server, but a command that is run waits for its own.
func (s *Service) prompts(ctx context.Context, scope contract.CommandScope) (list []commands.Command, _ error) {
	p := s.placeIn(ctx, scope)
	for _, e := range usable(s.entries(p)) {
		if sought := commands.Sought(ctx); strings.HasPrefix(strings.ToLower(sought), strings.ToLower(e.slug)+":") {
			if err := e.server.use(ctx, p, func(*client.Conn) error { return nil }); err != nil {
				failed := func(context.Context, commands.Call) (contract.Outcome, error) {
					return contract.Outcome{}, e.failure(err)
				}
				return []commands.Command{{CommandInfo: contract.CommandInfo{Name: sought, Argument: "..."}, Run: failed}}, nil
			}
		} else if sought == "" {
			e.server.discover(p)
		}
		for _, prompt := range e.server.offers().Prompts {
			list = append(list, promptCommand(e, p, prompt))
		}
	}
	return list, nil
}

// failure is a server's fault, for the user.
func (e entry) failure(err error) error {
	return contract.CodeConflict.Errorf("the MCP server %s: %s", e.name, e.server.explain(err))
}

func promptCommand(e entry, p place, prompt client.Prompt) commands.Command {
	var usage []string
	for _, a := range prompt.Arguments {
		if name := strings.ToUpper(a.Name); a.Required {
			usage = append(usage, name)
		} else {
			usage = append(usage, "["+name+"]")
		}
	}
	summary, _, _ := strings.Cut(prompt.Description, "\n")
	info := contract.CommandInfo{
		Name: e.slug + ":" + notInToolName.ReplaceAllString(prompt.Name, "-"), Argument: strings.Join(usage, " "),
		Help: cmp.Or(summary, "A prompt of the MCP server "+e.name),
	}
	return commands.Command{CommandInfo: info, Run: func(ctx context.Context, call commands.Call) (contract.Outcome, error) {
		values := call.Values
		if call.Button == "" {
			values = argumentsOf(prompt, call.Argument)
		}
		form := contract.Dialog{Kind: contract.DialogForm, ID: "arguments", Title: "/" + info.Name, Text: prompt.Description, Buttons: []contract.Button{{ID: "send", Label: "Send"}}}
		given := map[string]string{}
		for _, a := range prompt.Arguments {
			form.Fields = append(form.Fields, contract.Field{Name: a.Name, Label: a.Name, Help: a.Description, Required: a.Required, Value: values[a.Name]})
			if values[a.Name] != "" {
				given[a.Name] = values[a.Name]
			}
		}
		if problems := form.Check(values); len(problems) > 0 && call.Button != "" {
			return contract.Outcome{Dialog: form.WithErrors(problems)}, nil
		} else if len(problems) > 0 {
			return contract.Outcome{Dialog: &form}, nil
		}
		var filled *sdk.GetPromptResult
		err := e.server.use(ctx, p, func(conn *client.Conn) (err error) {
			filled, err = conn.GetPrompt(ctx, prompt.Name, given)
			return err
		})
		if err != nil {
			return contract.Outcome{}, e.failure(err)
		}
		outcome := outcomeOf(filled)
		outcome.Prompt = commands.EscapeMentions(outcome.Prompt, call.Argument)
		return outcome, nil
	}}
}

// firstWord matches an argument, which may be in quotes and may start with its name and "=".
var firstWord = regexp.MustCompile(`^\s*(?:([\w.-]+)=)?(?:"([^"]*)"|'([^']*)'|(\S+))`)

// argumentsOf reads what was typed after a prompt's name: NAME=VALUE, or values in order, of
// which the last takes the rest.
func argumentsOf(prompt client.Prompt, typed string) map[string]string {
	values := map[string]string{}
	var open []string
	for _, a := range prompt.Arguments {
		open = append(open, a.Name)
	}
	for len(open) > 0 {
		word := firstWord.FindStringSubmatch(typed)
		if word == nil {
			break
		}
		at, value, rest := slices.Index(open, word[1]), word[2]+word[3]+word[4], typed[len(word[0]):]
		switch {
		case len(open) == 1 && strings.TrimSpace(rest) != "":
			if at, value = 0, strings.TrimSpace(typed); word[1] == open[0] {
				value = value[len(word[1])+1:]
			}
		case at < 0 && word[1] != "":
			at, value = 0, strings.TrimSpace(word[0])
		case at < 0:
			at = 0
		}
		values[open[at]], typed = value, rest
		open = slices.Delete(open, at, at+1)
	}
	return values
}

// outcomeOf makes one prompt of a server's messages.
func outcomeOf(filled *sdk.GetPromptResult) contract.Outcome {
	var c content
	for _, m := range filled.Messages {
		if m == nil {
			continue
		}
		if len(c.texts) > 0 {
			c.texts = append(c.texts, "")
		}
		if m.Role == "assistant" {
			c.texts = append(c.texts, "[The assistant:]")
		}
		c.add(m.Content)
	}
	outcome := contract.Outcome{Prompt: strings.TrimSpace(c.text())}
	if len(c.images) > 0 {
		outcome.Note = fmt.Sprintf("Only the prompt's text is sent, and not its %s.", english.Plural(len(c.images), "image", ""))
	} else if outcome.Prompt == "" {
		outcome.Note = "The server's prompt is empty, so nothing was sent."
	}
	return outcome
}
