package contract_test

import (
	"fmt"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

// woken reports whether the window has been woken since this was last asked.
func (d *desk) woken() bool {
	select {
	case <-d.win.Changed():
		return true
	default:
		return false
	}
}

func TestReadyWaitsForAllThatAFrameShows(t *testing.T) {
	for _, method := range []fmt.Stringer{
		contract.SessionList, contract.ProvidersList, contract.ProvidersListModels, contract.SettingsGet, contract.ProjectsList, contract.SessionGet,
	} {
		atDesk(t, func(d *desk) {
			id := d.stored(project, "Hello")
			release := d.host.Hold(method)
			d.launch()
			d.win.Select(id)
			expect(d, "ready without "+method.String(), d.settle().Ready, false)
			d.woken()
			release()
			frame := d.settle()
			expect(d, "ready with it", []any{d.woken(), frame.Ready, frame.Toolbar.Model}, []any{true, true, "test/model"})
			d.win.Select(d.stored(project, "Another"))
			expect(d, "still ready", d.win.Frame().Ready, true)
		})
	}
}

func TestReadyDoesNotWaitForWhatFailed(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.host.Fail(contract.SettingsGet, diskFull())
		d.launch()
		expect(d, "ready", d.settle().Ready, true)
	})
}

func TestRefreshingLastsUntilTheAnswer(t *testing.T) {
	for method, refresh := range map[fmt.Stringer]func(*contract.Window){
		contract.ProvidersDiscoverModels: (*contract.Window).RefreshModels,
		contract.PermissionsListRules:    (*contract.Window).RefreshAllowances,
	} {
		atDesk(t, func(d *desk) {
			release := d.host.Hold(method)
			d.launch() // the providers are not known yet
			refresh(d.win)
			expect(d, "at once", d.win.Frame().Refreshing, true)
			expect(d, "while "+method.String()+" is held", d.settle().Refreshing, true)
			d.woken()
			release()
			frame := d.settle()
			expect(d, "woken, and refreshing", []bool{d.woken(), frame.Refreshing}, []bool{true, false})
		})
	}
}
