//go:build unix

package rendercheck

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/berth/berth/pkg/contract"
)

// faultVar makes the test binary a renderer, which is sound but for the fault that it names.
const faultVar = "RENDERCHECK_FAULT"

// A fake is written on bare gRPC, because pkg/contract/plugin makes most faults impossible.
type fake struct {
	fault  string
	stream grpc.ServerStream
	lastID int
}

func serveFake(fault string) {
	checkSurroundings()
	socket := filepath.Join(os.Getenv("PLUGIN_UNIX_SOCKET_DIR"), "fake")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		log.Fatal(err)
	}
	f := &fake{fault: fault}
	server := grpc.NewServer(grpc.MaxRecvMsgSize(f.unless("small frames", 2*contract.MaxFrame, 4<<20)))
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "berth.v9.Renderer", Streams: []grpc.StreamDesc{
		{StreamName: "Connect", Handler: f.connect, ServerStreams: true, ClientStreams: true},
	}}, nil)
	fmt.Printf("1|%d|unix|%s|grpc\n", f.unless("old plugin", contract.ProtocolVersion, 8), socket)
	log.Fatal(server.Serve(listener))
}

func checkSurroundings() {
	if _, err := os.Open("/dev/tty"); err != nil {
		log.Fatal(err)
	}
	if session, _ := unix.Getsid(0); session != os.Getpid() {
		log.Fatal("the terminal is the user's")
	}
	if opener, _ := exec.LookPath("xdg-open"); filepath.Dir(opener) != filepath.Dir(os.Getenv("BROWSER")) {
		log.Fatal("the browser is the user's")
	}
}

func (f *fake) unless(fault string, sound, broken int) int {
	if f.fault == fault {
		return broken
	}
	return sound
}

func (f *fake) connect(_ any, stream grpc.ServerStream) error {
	for f.stream = stream; ; {
		var frame wrapperspb.BytesValue
		if err := stream.RecvMsg(&frame); err != nil {
			if f.fault == "outlives the host" {
				return nil
			}
			os.Exit(0)
		}
		if f.fault == "strict about fields" && bytes.Contains(frame.Value, []byte("futureField")) {
			log.Fatal("unknown field")
		}
		// Decoding the large frame would be slow with -race, and the fake ignores its event.
		if len(frame.Value) < 1<<20 {
			var n contract.RawEvent
			if err := json.Unmarshal(frame.Value, &n); err != nil {
				log.Fatal(err)
			}
			f.hear(n)
		}
	}
}

func (f *fake) hear(n contract.RawEvent) {
	switch n.Method + ", " + f.fault {
	case "renderer.shutdown, ignores shutdown", "host.resync, ignores resync":
		return
	case "renderer.shutdown, leaves without a word":
		os.Exit(0)
	case "future.event, strict about events":
		log.Fatal("unknown event")
	case "agent.event, strict about changes":
		if bytes.Contains(n.Params, []byte("future.change")) {
			log.Fatal("unknown change")
		}
	case "renderer.launch, garbage":
		f.send("Hello?")
	}
	switch n.Method {
	case "renderer.launch":
		if f.fault != "no handshake" {
			f.call("app.handshake", fmt.Sprintf(`{"protocolVersion":%d}`, f.unless("old handshake", contract.ProtocolVersion, 8)))
		}
		f.call("events.subscribe", "{}")
		f.call("session.list", "{}")
		if f.fault == "creates at start" {
			f.call("session.create", "{}")
		}
	case "host.resync":
		f.call("session.list", "{}")
	case "renderer.shutdown":
		f.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"renderer.exit","params":{"code":%d}}`, f.unless("fails at shutdown", 0, 3)))
	}
}

func (f *fake) call(method, params string) {
	f.lastID++
	f.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, f.lastID, method, params))
}

func (f *fake) send(frame string) {
	_ = f.stream.SendMsg(wrapperspb.Bytes([]byte(frame))) // the next RecvMsg fails too
}
