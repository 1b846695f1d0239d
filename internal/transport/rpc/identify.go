package rpc

// Identify returns the id, as JSON, that a server would answer frame with, and the method
// that it names. The id is nil if there would be no reply, or one to no id.
func Identify(frame []byte) (id []byte, method string) {
	r, _ := parseRequest(frame)
	return r.id, r.method
}
