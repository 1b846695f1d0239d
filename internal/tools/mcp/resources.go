package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/client"
	"github.com/berth/berth/pkg/contract"
)

const (
	// mentionWait bounds how long a prompt waits for the resources that it mentions.
	mentionWait = 20 * time.Second
	maxMentions = 20
)

// Complete returns the resources that match what follows an @, as SERVER:URI. It waits for no server.
func (s *Service) Complete(ctx context.Context, project contract.Group, query string) (found []string) {
	p, query := placeAt(ctx, project), strings.ToLower(query)
	for _, e := range usable(s.entries(p)) {
		if query != "" && strings.HasPrefix(strings.ToLower(e.slug), strings.Split(query, ":")[0]) {
			e.server.discover(p)
		}
		for _, r := range e.server.offers().Resources {
			name := e.slug + ":" + strings.ReplaceAll(r.URI, " ", "%20")
			rest, named := strings.CutPrefix(query, strings.ToLower(e.slug)+":")
			if text := strings.ToLower(name + " " + r.Name); strings.Contains(text, query) || named && strings.Contains(text, rest) {
				found = append(found, name)
			}
		}
	}
	return found
}

// Attach reads the resources that a prompt mentions, and returns them as attachments. A mention
// of no server that is set up is only text.
func (s *Service) Attach(ctx context.Context, sessionID, prompt string) (attached []contract.Attachment, _ error) {
	if !strings.Contains(prompt, "@") || !commands.ResourceMention.MatchString(prompt) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, mentionWait, fmt.Errorf("it did not answer in %v", mentionWait))
	defer cancel()
	p := s.placeIn(ctx, contract.CommandScope{SessionID: sessionID})
	entries, seen := usable(s.entries(p)), map[string]bool{}
	for _, match := range commands.ResourceMention.FindAllStringSubmatch(prompt, -1) {
		at := slices.IndexFunc(entries, func(e entry) bool { return e.slug == match[1] })
		if at < 0 {
			continue
		}
		e := entries[at]
		uri := uriOf(e.server.offers(), match[2])
		name := e.slug + ":" + uri
		if seen[name] {
			continue
		}
		if seen[name] = true; len(seen) > maxMentions {
			return nil, contract.CodeTooLarge.Errorf("a prompt may mention %d resources: remove some", maxMentions)
		}
		var parts []*sdk.ResourceContents
		err := e.server.use(ctx, p, func(conn *client.Conn) (err error) {
			parts, err = conn.Read(ctx, uri)
			return err
		})
		if err != nil {
			return nil, contract.CodeNotFound.Errorf("cannot read @%.200s (%s): mend the mention, or leave out its @", name, e.server.explain(err))
		}
		for _, part := range parts[:min(len(parts), maxMentions)] {
			stored, err := s.Attachments.Put(ctx, contract.File{Name: name, Data: append([]byte(part.Text), part.Blob...)})
			if err != nil {
				return nil, err
			}
			attached = append(attached, stored.Attachment)
		}
	}
	return attached, nil
}

// uriOf returns the URI that was meant by a mention, which may end with a sentence's punctuation.
func uriOf(listing client.Listing, written string) string {
	trimmed := strings.TrimRight(written, `.,;:!?)"'`)
	for _, r := range listing.Resources {
		if spelled := strings.ReplaceAll(r.URI, " ", "%20"); spelled == written || spelled == trimmed {
			return r.URI
		}
	}
	return trimmed
}

type resourceArgs struct {
	URI string `json:"uri,omitempty" jsonschema_description:"Leave it out to list them."`
}

// resourceTool lets the model read a resource. The model chooses the URI, so it is asked about like any tool that only reads.
func (s *Service) resourceTool(e entry) tools.Tool {
	description := fmt.Sprintf("Read or list the resources of the MCP server %s.", e.slug)
	return tools.Define(toolName(e.slug, "read_resource"), e.effect(true), "", description, func(_ context.Context, call tools.Call, args resourceArgs) (tools.Action, error) {
		return s.action(e, call, args.URI, "read resources", true, func(ctx context.Context, conn *client.Conn) (tools.Result, error) {
			var c content
			if args.URI == "" {
				listing := e.server.offers()
				for _, r := range slices.Concat(listing.Resources, listing.Templates) {
					c.texts = append(c.texts, r.URI+" "+r.Name)
				}
				return c.result(call), nil
			}
			parts, err := conn.Read(ctx, args.URI)
			if err != nil {
				return tools.Result{}, err
			}
			for _, part := range parts {
				c.addResource(part)
			}
			return c.result(call), nil
		}), nil
	})
}
