package host

func (h *Host) wireSearch() error { return nil }
