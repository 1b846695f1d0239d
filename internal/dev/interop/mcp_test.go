//go:build interop && unix

package interop

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/kit/proctree"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/pkg/contract"
)

const (
	everything  = "@modelcontextprotocol/server-everything@2026.8.31"
	conformance = "@modelcontextprotocol/conformance@0.1.16"
)

// A peer is a real host with one MCP server, named s, and a scripted model.
type peer struct{ *enginetest.Rig }

func withServer(t *testing.T, server contract.MCPServer) peer {
	r := enginetest.New(t, "")
	enginetest.Call(r, contract.MCPAdd, contract.MCPAddParams{MCPRef: contract.MCPRef{Name: "s"}, Server: server})
	return peer{r}
}

func (p peer) status(start bool) contract.MCPStatus {
	return enginetest.Call(p.Rig, contract.MCPList, contract.MCPListParams{Path: p.Project, Start: start}).Servers[0]
}

// begin has the model make a call.
func (p peer) begin(tool, args string) {
	if err := p.Model.Add(fmt.Sprintf("call mcp__s__%s %s\n\ntext Done.", tool, args)); err != nil {
		p.Fatal(err)
	}
	p.Send(fmt.Sprint("Step ", len(p.Model.Requests()))) // the rig takes the same text for the same prompt
}

// result waits for the turn's end, and returns the row of its call.
func (p peer) result() contract.Message {
	p.Ends("completed")
	rows := slices.DeleteFunc(p.Detail().Messages, func(m contract.Message) bool { return m.Role != contract.RoleTool })
	return rows[len(rows)-1]
}

func (p peer) want(texts ...string) contract.Message {
	p.Helper()
	row := p.result()
	for _, text := range texts {
		if got := tools.ModelText(row); row.IsError || !strings.Contains(got, text) {
			p.Errorf("%s: want %q in %.600q", row.ToolName, text, got)
		}
	}
	return row
}

// acceptForm sends the next form as it stands, with fill in each field that must have something.
func (p peer) acceptForm(fill string) {
	request, values := p.Approval(), map[string]string{}
	for _, field := range request.Dialog.Fields {
		if values[field.Name] = field.Value; field.Required && field.Value == "" {
			values[field.Name] = fill
		}
	}
	enginetest.Call(p.Rig, contract.PermissionsResolve, contract.ResolveParams{
		RequestID: request.RequestID, Decision: contract.AllowOnce, Answer: &contract.DialogAnswer{Button: request.Dialog.Buttons[0].ID, Values: values},
	})
}

func TestEverything(t *testing.T) {
	program := npm(t, everything, "mcp-server-everything")
	t.Run("stdio", func(t *testing.T) {
		checkEverything(withServer(t, contract.MCPServer{Command: filepath.Join(conda(t, node), "node"), Args: []string{program, "stdio"}}))
	})
	t.Run("http", func(t *testing.T) {
		checkEverything(withServer(t, contract.MCPServer{URL: "http://" + serveEverything(t, program) + "/mcp"}))
	})
}

// onLoopback makes a Node program that names only a port listen on 127.0.0.1. That address is looked
// up at once, because such a program may ask for its port as soon as listen returns.
const onLoopback = `const { Server } = require("net"), dns = require("dns"), listen = Server.prototype.listen, lookup = dns.lookup;
Server.prototype.listen = function (port, ...rest) {
	if (typeof port === "object" || typeof rest[0] === "string") return listen.call(this, port, ...rest);
	dns.lookup = (address, ...more) => more.at(-1)(null, ...(more[0].all ? [[{ address, family: 4 }]] : [address, 4]));
	try { return listen.call(this, port, "127.0.0.1", ...rest); } finally { dns.lookup = lookup; }
};`

func loopbackEnv(t *testing.T) (env []string, home string) {
	env, home = scratchEnv(t)
	script := filepath.Join(home, "loopback.cjs")
	if err := os.WriteFile(script, []byte(onLoopback), 0o600); err != nil {
		t.Fatal(err)
	}
	return append(env, "NODE_OPTIONS=--require="+script), home
}

func serveEverything(t *testing.T, program string) (address string) {
	free := httptest.NewUnstartedServer(nil).Listener
	address = free.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	free.Close()
	cmd := exec.Command(program, "streamableHttp")
	cmd.Env, cmd.Dir = loopbackEnv(t)
	cmd.Env = append(cmd.Env, "PORT="+port)
	tree, err := proctree.Start(cmd, proctree.Options{NoInput: true, MergeOutput: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tree.Close() })
	for tick := time.Tick(50 * time.Millisecond); ; {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return address
		}
		select {
		case <-tick:
		case <-tree.Exited():
			t.Fatal("the server exited with status", tree.ExitCode())
		}
	}
}

func checkEverything(p peer) {
	status := p.status(true)
	if p.Logf("%d tools, %d prompts, %d resources", status.Tools, status.Prompts, status.Resources); status.State != contract.MCPRunning || strings.Contains(status.Log, "berth:") {
		p.Fatalf("%+v", status)
	}
	p.begin("echo", `{"message":"oats"}`)
	p.want("Echo: oats")
	p.begin("get-sum", `{"a":2,"b":3}`)
	p.want("is 5")
	p.begin("get-tiny-image", `{}`)
	if row := p.want("MCP logo"); len(row.ToolImages()) != 1 {
		p.Errorf("the image is missing from %s", row.ToolResult)
	}
	p.begin("get-structured-content", `{"location":"Chicago"}`)
	if row := p.want("temperature"); strings.Count(tools.ModelText(row), "temperature") != 1 {
		p.Errorf("the data is repeated in %s", row.ToolResult)
	}
	p.begin("get-resource-links", `{"count":2}`)
	p.want("[Resource demo://")
	p.begin("read_resource", `{"uri":"demo://resource/dynamic/text/1"}`)
	p.want("Resource 1")
	p.begin("trigger-elicitation-request", `{}`)
	p.acceptForm("Ada")
	p.want("Ada")

	run := contract.RunParams{CommandScope: contract.CommandScope{SessionID: p.Task}, Name: "s:args-prompt", Argument: "Oslo Viken"}
	if outcome := enginetest.Call(p.Rig, contract.CommandsRun, run); !strings.Contains(outcome.Prompt, "Oslo, Viken") {
		p.Errorf("the prompt is %+v", outcome)
	}
	offers := enginetest.Call(p.Rig, contract.FilesComplete, contract.CompleteParams{ProjectPath: p.Project, Query: "s:architecture"}).Paths
	if len(offers) == 0 {
		p.Fatal("no resource is offered")
	}
	p.Chat("Read @" + offers[0])
	p.Told("Architecture")

	p.begin("trigger-long-running-operation", `{"duration":100,"steps":100}`)
	p.Await(func(c contract.Change) bool { return c.Type == contract.ChangeText && strings.Contains(c.Text, "%") })
	p.Stop()
	if status := p.status(false); status.State != contract.MCPRunning {
		p.Errorf("after Stop: %+v", status)
	}
}

// knownFailures are the scenarios of the conformance suite that Berth does not pass.
func knownFailures() map[string]string {
	return map[string]string{
		"auth/2025-03-26-oauth-metadata-backcompat": "the SDK refuses metadata whose issuer is not the server that it came from",
		"auth/client-credentials-jwt":               "Berth takes no private key for a client",
		"auth/cross-app-access-complete-flow":       "Berth takes no enterprise identity provider",
	}
}

// TestConformance runs the suite for clients, with [TestConformanceClient] as the client.
func TestConformance(t *testing.T) {
	program := npm(t, conformance, "conformance")
	suite := func(args ...string) (string, error) {
		cmd := exec.Command(program, args...)
		cmd.Env, cmd.Dir = loopbackEnv(t)
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	self, _ := os.Executable()
	listed, err := suite("list", "--client")
	scenarios := regexp.MustCompile(`(?m)^\s+- (\S+)`).FindAllStringSubmatch(listed, -1)
	if err != nil || len(scenarios) == 0 {
		t.Fatal(err, listed)
	}
	passed := 0
	for _, scenario := range scenarios {
		t.Run(scenario[1], func(t *testing.T) {
			output, err := suite("client", "--scenario", scenario[1], "--timeout", "120000", "--command", self+" -test.run=TestConformanceClient")
			switch why, known := knownFailures()[scenario[1]]; {
			case err == nil && known:
				t.Error("it passes now: take it off the known failures")
			case err == nil:
				passed++
			case known:
				t.Log("a known failure:", why)
			default:
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	t.Logf("passed %d of %d", passed, len(scenarios))
}

// TestConformanceClient does as a user would with the server that the suite names: adds it, logs
// in when Berth asks for that, and has the model call each tool.
func TestConformanceClient(t *testing.T) {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if scenario == "" {
		return // it is only of use as the suite's client
	}
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given) // most have none
	p := withServer(t, contract.MCPServer{
		URL: flag.Arg(0), ClientID: given.ID, ClientSecret: given.Secret, ClientCredentials: strings.Contains(scenario, "client-credentials"),
		ClientMetadataURL: "https://conformance-test.local/client-metadata.json", // only an id: nothing fetches it
	})
	logins := 0
	loggedIn := func() bool {
		if p.status(true).State != contract.MCPNeedsLogin || logins == 3 {
			return false
		}
		logins++
		ref := contract.MCPRef{Path: p.Project, Name: "s"}
		mcptest.Visit(t, enginetest.Call(p.Rig, contract.MCPLogin, contract.MCPLoginParams{MCPRef: ref}).URL)
		enginetest.Call(p.Rig, contract.MCPAwaitLogin, ref)
		return true
	}
	for loggedIn() {
	}
	if status := p.status(true); status.State != contract.MCPRunning {
		t.Fatalf("%+v", status)
	}
	p.Chat("Hello")
	for _, name := range p.LastRequest().Tools {
		tool, ours := strings.CutPrefix(name, "mcp__s__")
		for again := ours; again; {
			if p.begin(tool, `{"a":5,"b":3}`); strings.Contains(scenario, "elicitation") {
				p.acceptForm("")
			}
			row := p.result()
			if again = row.IsError && loggedIn(); row.IsError && !again {
				t.Error(tools.ModelText(row))
			}
		}
	}
}
