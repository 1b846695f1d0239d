package agent

// AnnouncesCalls implements [engine.Announcer]: runTool syncs before each call that is not a read.
func (*Agent) AnnouncesCalls() {}
