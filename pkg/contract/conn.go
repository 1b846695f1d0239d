package contract

// A Conn carries whole JSON-RPC messages between a client and a host. One goroutine may
// read while another writes, and Close, which may be called at any time, ends both.
type Conn interface {
	// ReadFrame returns the next message, which the caller may keep, or io.EOF at the end.
	ReadFrame() ([]byte, error)
	// WriteFrame sends one message. It may keep frame, which must not change afterwards.
	WriteFrame(frame []byte) error
	Close() error
}
