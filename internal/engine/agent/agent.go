// Package agent is Berth's built-in engine: it asks a model for replies, and runs the tools
// that the model calls, until the model is done.
//
// Everything that it needs to go on is in the transcript, so a turn may stop anywhere.
package agent

import (
	"context"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/setup"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// Models reaches model servers. [*provider.Client] implements it.
type Models interface {
	Stream(context.Context, provider.Endpoint, provider.Request, provider.Sink) (provider.Reply, error)
}

// An Agent is the built-in [engine.Engine]. All its exported fields are required. Between turns
// it keeps only what it has said about git.
type Agent struct {
	Models  Models
	Catalog *catalog.Service
	Tools   *tools.Runner
	Setup   *setup.Library
	// Command returns the tool that runs the user's own commands, and Shell what they run in.
	Command  func() tools.Tool
	Shell    func() *contract.Shell
	Settings func(contract.Group) settings.InForce

	git gitMemory
}

var _ interface {
	engine.Announcer
	engine.Checker
	engine.Compactor
} = (*Agent)(nil)

// Run implements [engine.Engine].
func (a *Agent) Run(ctx context.Context, turn *engine.Turn) error {
	return coded(a.newRun(ctx, turn).converse())
}

// Check implements [engine.Checker]: there must be a model to ask.
func (a *Agent) Check(ctx context.Context, session contract.Session, from engine.Origin) error {
	_, err := a.resolve(ctx, session, from.Peer)
	return err
}

// Compact implements [engine.Compactor].
func (a *Agent) Compact(ctx context.Context, turn *engine.Turn) error {
	return coded(a.newRun(ctx, turn).compactAll())
}
