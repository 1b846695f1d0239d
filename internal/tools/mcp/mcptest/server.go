// Package mcptest has small MCP servers for tests, made with the official SDK. A test binary
// becomes one by calling [Main].
package mcptest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/internal/kit/plainjson"
)

// Pixel is a PNG file.
func Pixel() []byte {
	data, _ := base64.StdEncoding.DecodeString("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==")
	return data
}

// Args are those of every tool.
type Args struct {
	Text string `json:"text,omitempty"`
}

// A Handler is a tool.
type Handler func(ctx context.Context, request *sdk.CallToolRequest, text string) (*sdk.CallToolResult, error)

// Add adds a tool. One whose name starts with "get" claims to be read-only.
func Add(server *sdk.Server, name, description string, handle Handler) {
	tool := &sdk.Tool{Name: name, Description: description, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: strings.HasPrefix(name, "get")}}
	sdk.AddTool(server, tool, func(ctx context.Context, request *sdk.CallToolRequest, args Args) (*sdk.CallToolResult, any, error) {
		result, err := handle(ctx, request, args.Text)
		return result, nil, err
	})
}

// Text returns a result.
func Text(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

func answer(reply func(string) string) Handler {
	return func(_ context.Context, _ *sdk.CallToolRequest, text string) (*sdk.CallToolResult, error) {
		return Text(reply(text)), nil
	}
}

// Small returns a server with the tools echo and getenv, the prompt greet, and two resources.
func Small() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ServerOptions{PageSize: 50})
	Add(server, "echo", "Say a text back.", answer(func(text string) string { return "Echo: " + text }))
	Add(server, "getenv", "Read a variable.", answer(func(name string) string { return "[" + os.Getenv(name) + "]" }))
	greet := &sdk.Prompt{Name: "greet", Description: "Greet someone", Arguments: []*sdk.PromptArgument{{Name: "who", Required: true}, {Name: "how"}}}
	server.AddPrompt(greet, func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		text := fmt.Sprintf("Greet %s (%s).", r.Params.Arguments["who"], r.Params.Arguments["how"])
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: text}}}}, nil
	})
	for _, part := range []*sdk.ResourceContents{{URI: "notes://today", Text: "Buy oats."}, {URI: "notes://pixel", Blob: Pixel()}} {
		server.AddResource(&sdk.Resource{URI: part.URI, Name: "note"}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{new(*part)}}, nil
		})
	}
	return server
}

// Full returns [Small] with a tool for each thing that a call can do.
func Full() *sdk.Server {
	server := Small()
	Add(server, "mixed", "", func(context.Context, *sdk.CallToolRequest, string) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{StructuredContent: map[string]int{"degrees": 21}, Content: []sdk.Content{
			&sdk.ImageContent{MIMEType: "image/png", Data: Pixel()}, &sdk.ImageContent{MIMEType: "image/png", Data: []byte("no image")},
			&sdk.ResourceLink{URI: "notes://today", Name: "note"},
		}}, nil
	})
	Add(server, "fail", "", func(context.Context, *sdk.CallToolRequest, string) (*sdk.CallToolResult, error) {
		return nil, errors.New("out of oats")
	})
	Add(server, "long", "", answer(func(string) string { return strings.Repeat("oats\n", 100_000) + "the end" }))
	Add(server, "pid", "", answer(func(string) string { return fmt.Sprint(os.Getpid()) }))
	Add(server, "crash", "", answer(func(string) string {
		fmt.Fprintln(os.Stderr, "last words")
		os.Exit(3)
		return ""
	}))
	Add(server, "grow", "", answer(func(name string) string {
		Add(server, name, "", answer(func(string) string { return "I am new." }))
		return "Grown."
	}))
	cancelled := make(chan struct{})
	noteCancel := sync.OnceFunc(func() { close(cancelled) })
	Add(server, "hang", "", func(ctx context.Context, r *sdk.CallToolRequest, _ string) (*sdk.CallToolResult, error) {
		err := r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Total: 4, Message: "milling"})
		<-ctx.Done()
		noteCancel()
		return Text("too late"), err
	})
	Add(server, "await_cancel", "", answer(func(string) string { <-cancelled; return "It was cancelled." }))
	Add(server, "order", "", order)
	return server
}

const orderSchema = `{"type":"object","required":["count"],"properties":{
	"count":{"type":"integer","title":"How many","minimum":1,"maximum":9},
	"size":{"type":"string","oneOf":[{"const":"s","title":"Small"},{"const":"l","title":"Large"}],"default":"l"},
	"extras":{"type":"array","items":{"type":"string","enum":["milk","honey"]}},
	"hot":{"type":"boolean"}}}`

// order asks in the way that the SDK turns into each version of the protocol's own.
func order(_ context.Context, r *sdk.CallToolRequest, _ string) (*sdk.CallToolResult, error) {
	if reply, ok := r.Params.InputResponses["order"].(*sdk.ElicitResult); ok {
		return Text(reply.Action + " " + string(plainjson.Raw(reply.Content))), nil
	}
	question := &sdk.ElicitParams{Mode: "form", Message: "Your porridge?", RequestedSchema: json.RawMessage(orderSchema)}
	return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"order": question}}, nil
}

// Many returns [Small] with 200 more tools, of which one is about invoices.
func Many() *sdk.Server {
	server := Small()
	for i := range 199 {
		Add(server, fmt.Sprintf("widget_%03d", i), strings.Repeat("It turns a widget. ", 10), answer(strings.ToUpper))
	}
	Add(server, "billing.send", "Send an invoice to a customer.", answer(func(string) string { return "Sent." }))
	return server
}
