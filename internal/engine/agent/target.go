package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// resolve returns the model that a session's next turn is to use, or NO_PROVIDER.
func (a *Agent) resolve(ctx context.Context, session contract.Session, peer *rpc.Peer) (catalog.Target, error) {
	return a.Catalog.Pick(ctx, peer, contract.ModelRef{ProviderID: string(session.ProviderID), ModelID: string(session.ModelID), Group: session.Group})
}

// chooseTarget settles the turn's model, and the settings that go with it.
func (r *run) chooseTarget() (err error) {
	session := r.turn.Session
	r.target, err = r.resolve(r.ctx, session, r.turn.Peer)
	if err == nil && r.target.CutsSilently {
		r.target, err = r.Catalog.MeasureWindow(r.ctx, r.turn.Peer, session.Group, r.target)
	}
	r.compaction = r.Settings(session.Group).Settings.ContextCompaction
	return err
}

func (r *run) endpoint() provider.Endpoint {
	e := r.target.Endpoint()
	if patience, err := time.ParseDuration(r.turn.Peer.Getenv("BERTH_STREAM_TIMEOUT")); err == nil && patience > 0 {
		e.Patience = patience
	}
	return e
}

// outputLimit returns the limit to put on a reply, or 0 to leave it to the server. Anthropic
// demands one, and its older models refuse one that the window has no room for.
func (r *run) outputLimit() int {
	if r.target.MaxTokens > 0 || r.target.Protocol != contract.ProtocolAnthropic {
		return r.target.MaxTokens
	}
	const least = 4096
	return min(r.target.Facts.MaxOutputTokens, max((r.history.window()-r.contextSize())*3/4, least))
}

// smallestWindow is the context window that Ollama gives a model by default.
const smallestWindow = 4096

// checkFit returns the overflow that a server which cuts silently would not report.
func (r *run) checkFit() error {
	window := r.target.ContextWindow
	if !r.target.CutsSilently || window == 0 || r.briefing.tokens()+r.history.tokens() <= window {
		return nil
	}
	cause := fmt.Sprintf("The request does not fit in the %d tokens of context that %s gives this model", window, r.target.Name)
	return &provider.Error{Kind: provider.Overflow, Window: window, Cause: cause, Message: cause + ". Send less, or start Ollama with a larger OLLAMA_CONTEXT_LENGTH."}
}

// windowNotice returns a notice if the server cuts silently at a size that it has not told, or "".
func (r *run) windowNotice() string {
	if !r.target.CutsSilently || r.target.ContextWindow > 0 {
		return ""
	}
	return fmt.Sprintf("%s did not say how much context it gives this model. Past %d tokens it may drop "+
		"the start of the conversation with no error: set the model's context window in /settings.", r.target.Name, smallestWindow)
}
