package mcptest

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/pkg/contract"
)

// flag is the first argument of a test binary that is to be a server.
const flag = "-mcp-server"

// Command returns the settings of a server that is this test binary. The kinds are small, full and
// many, and these that behave badly or are unusual:
//
//	noisy     prints rubbish, and is then small
//	parent    starts a process that outlives it, logs its pid, and is then small
//	newest    is full, and refuses all but the newest protocol
//	deaf      never reads or writes
//	dies      exits at once
//	rubbish   floods both outputs with lines
//	endless   writes one line that never ends
//	chatty    is small, and floods with notifications
func Command(kind string) contract.MCPServer {
	self, _ := os.Executable()
	return contract.MCPServer{Command: self, Args: []string{flag, kind}}
}

// Main serves on stdio and exits, if the process was started by [Command]. Call it first in TestMain.
func Main() {
	if len(os.Args) == 3 && os.Args[1] == flag {
		_ = serverOf(os.Args[2]).Run(context.Background(), &sdk.StdioTransport{})
		os.Exit(0)
	}
}

func serverOf(kind string) *sdk.Server {
	switch kind {
	case "full":
		return Full()
	case "many":
		return Many()
	case "newest":
		return newest()
	case "noisy":
		fmt.Print("\ufeffListening!\n{\"level\":\"info\"}\n{\"jsonrpc\":\n42\n\x1b[2Jno line end")
		fmt.Fprintln(os.Stderr, "warming up")
	case "parent":
		child := exec.Command(os.Args[0], flag, "deaf")
		if child.Start() == nil {
			fmt.Fprintln(os.Stderr, child.Process.Pid)
		}
	case "deaf":
		<-time.After(time.Hour)
	case "dies":
		fmt.Fprintln(os.Stderr, "no licence")
		os.Exit(2)
	case "rubbish":
		go flood(os.Stderr, "rubbish\n")
		flood(os.Stdout, "rubbish\n")
	case "endless":
		flood(os.Stdout, "x")
	case "chatty":
		server := Small()
		server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
				if method == "notifications/initialized" {
					go chatter()
				}
				return next(ctx, method, r)
			}
		})
		return server
	}
	return Small()
}

func flood(w io.Writer, text string) {
	for chunk := strings.Repeat(text, 4096); ; {
		if _, err := io.WriteString(w, chunk); err != nil {
			os.Exit(0)
		}
	}
}

func chatter() {
	for {
		if _, err := fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`); err != nil {
			return
		}
		runtime.Gosched() // or, on one core, the server's own answers never get the pipe
	}
}

func newest() *sdk.Server {
	server := Full()
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
			if method == "initialize" {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "too old"}
			}
			return next(ctx, method, r)
		}
	})
	return server
}
