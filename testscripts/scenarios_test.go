package testscripts_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/berth/berth/plugins/renderer-tui/tuitest"
	"github.com/berth/berth/testscripts"
)

func TestScenarios(t *testing.T) {
	t.Run("tui", func(t *testing.T) { testscripts.Run(t, whole(tuitest.Renderer())) })
}

// whole makes r fail if its driver lacks an ability, so that no scenario is skipped for it.
func whole(r testscripts.Renderer) testscripts.Renderer {
	type abilities interface {
		testscripts.Composer
		testscripts.Sidebar
		testscripts.Stopper
		testscripts.Paster
		testscripts.Approver
		testscripts.Planner
		testscripts.Confirmer
		testscripts.Searcher
		testscripts.ProviderAdder
	}
	open := r.Open
	r.Open = func(ctx context.Context, term *testscripts.Terminal) (testscripts.Driver, error) {
		driver, err := open(ctx, term)
		if _, ok := driver.(abilities); err == nil && !ok {
			return nil, fmt.Errorf("%T lacks an optional interface, and a bundled renderer must have them all", driver)
		}
		return driver, err
	}
	return r
}
