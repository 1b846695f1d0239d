package testscripts_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/berth/berth/plugins/renderer-tui/tuitest"
	"github.com/berth/berth/plugins/renderer-web/webtest"
	"github.com/berth/berth/testscripts"
)

func TestMain(m *testing.M) {
	defer webtest.Stop()
	m.Run()
}

func TestScenarios(t *testing.T) {
	tui, web := whole(tuitest.Renderer()), whole(webtest.Renderer())
	t.Run("tui", func(t *testing.T) { testscripts.Run(t, tui) })
	t.Run("web", func(t *testing.T) { testscripts.Run(t, web) })
	t.Run("together", func(t *testing.T) {
		testscripts.RunTogether(t, []testscripts.Renderer{tui, web}, "testdata/*.txtar")
	})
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
		testscripts.Steerer
		testscripts.Chooser
		testscripts.FormFiller
		testscripts.Detailer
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
