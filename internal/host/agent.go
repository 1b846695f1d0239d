package host

// agentServices are the fields of [Host] that wireAgent sets.
type agentServices struct{}

func (h *Host) wireAgent() error { return nil }
