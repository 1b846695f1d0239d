package plugin

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/berth/berth/pkg/contract"
)

// The variable by which a renderer knows that Berth launched it. With
// [contract.ProtocolVersion], it makes up the go-plugin handshake.
const (
	CookieKey   = "BERTH_PLUGIN"
	CookieValue = "renderer"
)

// The names in renderer.proto.
const (
	serviceName = "berth.v9.Renderer"
	streamName  = "Connect"
)

// maxMessage leaves room for the tag and the length in front of a frame.
const maxMessage = contract.MaxFrame + 16

// Connect opens the stream that a launched renderer serves. It is the host's side of
// [Serve]; a renderer has no use for it.
func Connect(ctx context.Context, renderer grpc.ClientConnInterface) (contract.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	desc := describe(nil)
	stream, err := renderer.NewStream(ctx, &desc, "/"+serviceName+"/"+streamName, grpc.MaxCallRecvMsgSize(maxMessage))
	if err != nil {
		cancel()
		return nil, err
	}
	return streamConn{stream, cancel}, nil
}

func describe(handler grpc.StreamHandler) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: streamName, Handler: handler, ServerStreams: true, ClientStreams: true}
}

// A streamConn is either end of the stream, as a [contract.Conn].
type streamConn struct {
	stream interface {
		SendMsg(m any) error
		RecvMsg(m any) error
	}
	end func()
}

func (c streamConn) ReadFrame() ([]byte, error) {
	var frame wrapperspb.BytesValue
	if err := c.stream.RecvMsg(&frame); err != nil {
		return nil, err
	}
	return frame.Value, nil
}

func (c streamConn) WriteFrame(frame []byte) error {
	if len(frame) > contract.MaxFrame {
		// The other end would answer by ending the stream.
		return contract.CodeTooLarge.Errorf("a message of %d bytes is over the limit of %d MiB", len(frame), contract.MaxFrame>>20)
	}
	return c.stream.SendMsg(wrapperspb.Bytes(frame))
}

func (c streamConn) Close() error {
	c.end()
	return nil
}
