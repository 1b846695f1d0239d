package host

// toolServices are the fields of [Host] that wireTools sets.
type toolServices struct{}

func (h *Host) wireTools() error { return nil }
