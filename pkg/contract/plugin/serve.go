// Package plugin makes a program a Berth renderer: a go-plugin plugin that serves the one
// gRPC stream of renderer.proto.
//
//	func main() {
//		plugin.Serve(func(ctx context.Context, host *plugin.Host) error {
//			win := host.Bench.NewWindow(host.Launch.Group)
//			for {
//				draw(win.Frame())
//				select {
//				case <-win.Changed():
//				case <-ctx.Done():
//					return nil
//				}
//			}
//		})
//	}
package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/berth/berth/pkg/contract"
)

const (
	// connectTimeout ends a renderer whose host died before it opened the stream.
	connectTimeout = 15 * time.Second
	// flushTimeout is how long the host has to save the last drafts.
	flushTimeout = 3 * time.Second
	// orphanTimeout is how long a renderer has to clean up once its host is gone.
	orphanTimeout = 2 * time.Second
)

// Serve runs render as a renderer, and then exits the process.
//
// The context ends when the host asks for a shutdown or dies, and on SIGTERM and SIGHUP;
// render should then clean up and return. Its error is shown to the user, and makes berth
// exit with status 1. A panic is a crash, after which the host starts the renderer again.
func Serve(render func(ctx context.Context, host *Host) error) {
	if os.Getenv(CookieKey) != CookieValue {
		fmt.Fprintf(os.Stderr, "This is a Berth renderer, which berth launches:\n\n\tberth -r %s\n", os.Args[0])
		os.Exit(2)
	}
	// Stdout and stderr are pipes to the host. Without this, a write to them after its
	// death would end the process before the terminal is put back.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	endings := []os.Signal{syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)

	service := &service{conns: make(chan contract.Conn), gone: make(chan struct{})}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		service.serve()
	}()
	select {
	case conn := <-service.conns:
		go func() {
			<-service.gone
			<-time.After(orphanTimeout)
			os.Exit(1)
		}()
		run(ctx, conn, render)
		// The last message may still be in a buffer. The host hangs up once it has it.
		<-service.gone
	case <-stopped:
	case <-ctx.Done():
	case <-time.After(connectTimeout):
	}
	stop()
	os.Exit(0)
}

// run takes a renderer from renderer.launch to renderer.exit.
func run(ctx context.Context, conn contract.Conn, render func(context.Context, *Host) error) {
	launch, ok := awaitLaunch(conn)
	if !ok {
		conn.Close()
		return
	}
	ctx, shutdown := context.WithCancel(ctx)
	defer shutdown()
	client := contract.NewClient(conn, func(n contract.RawEvent) {
		if _, ok := contract.RendererShutdown.Decode(n); ok {
			shutdown()
		}
	})
	go func() {
		<-client.Done()
		shutdown()
	}()

	lasting := context.WithoutCancel(ctx)
	bench := contract.Open(lasting, client)
	bench.PreferModel(launch.Model)
	err := render(ctx, &Host{Launch: launch, Client: client, Bench: bench})
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil
	}

	flush, cancel := context.WithTimeout(lasting, flushTimeout)
	defer cancel()
	if unsaved := bench.Close(flush); unsaved != nil {
		err = errors.Join(err, fmt.Errorf("the last changes may not be saved: %w", unsaved))
	}
	var exit contract.Exit
	if err != nil {
		exit = contract.Exit{Code: 1, Message: err.Error()}
	}
	_ = client.Notify(string(contract.RendererExit), exit) // with no host, nobody is left to tell
}

func awaitLaunch(conn contract.Conn) (launch contract.Launch, ok bool) {
	frame, err := conn.ReadFrame()
	var first contract.RawEvent
	if err != nil || json.Unmarshal(frame, &first) != nil {
		return launch, false
	}
	return contract.RendererLaunch.Decode(first)
}

// A service is the renderer's side of renderer.proto, as a go-plugin plugin.
type service struct {
	goplugin.NetRPCUnsupportedPlugin
	conns chan contract.Conn // yields the first stream
	gone  chan struct{}      // closed once that stream has ended
}

func (s *service) serve() {
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion:  contract.ProtocolVersion,
			MagicCookieKey:   CookieKey,
			MagicCookieValue: CookieValue,
		},
		Plugins: goplugin.PluginSet{"renderer": s},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(maxMessage))...)
		},
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, Output: os.Stderr}),
	})
}

func (s *service) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: serviceName,
		Streams:     []grpc.StreamDesc{describe(s.connect)},
		Metadata:    "renderer.proto",
	}, nil)
	return nil
}

func (s *service) GRPCClient(ctx context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return Connect(ctx, conn)
}

func (s *service) connect(_ any, stream grpc.ServerStream) error {
	ctx, end := context.WithCancel(stream.Context())
	defer end()
	select {
	case s.conns <- streamConn{stream, end}:
		<-ctx.Done()
		close(s.gone)
	case <-ctx.Done():
	}
	return nil
}
