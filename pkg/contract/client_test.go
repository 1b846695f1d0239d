package contract_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

func TestClientHoldsCallsBackAndFailsThemAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := contracttest.NewHost(t)
		host.Freeze()
		client := contract.NewClient(host.Dial())
		const calls = 2 * contract.MaxInFlight
		errs := make(chan error, calls)
		for range calls {
			go func() {
				_, err := contract.AppHealth.Call(t.Context(), client, contract.None{})
				errs <- err
			}()
		}
		synctest.Wait()
		expect(t, "calls in flight", host.Count(contract.AppHealth), contract.MaxInFlight)
		client.Close()
		for range calls {
			expect(t, "a call at the end is closed", errors.Is(<-errs, contract.ErrClosed), true)
		}
	})
}

func TestClientRefusesAFrameOverTheLimit(t *testing.T) {
	host := contracttest.NewHost(t)
	_, err := contract.DraftsSet.Call(t.Context(), contract.NewClient(host.Dial()), contract.Draft{Text: strings.Repeat("\x00", contract.MaxFrame/6+1)})
	expect(t, "the refusal", []any{contract.CodeOf(err), host.Count(contract.DraftsSet)}, []any{contract.CodeTooLarge, 0})
}

func TestAWorkbenchSaysWhenTheHostIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := contract.NewClient(contracttest.NewHost(t).Dial())
		win := contract.Open(t.Context(), client).NewWindow(project)
		synctest.Wait()
		client.Close()
		win.SetDraft("kept")
		win.Send()
		synctest.Wait()
		frame := win.Frame()
		expect(t, "the frame", []string{frame.Offline, frame.Composer.Text}, []string{contract.ErrClosed.Error(), "kept"})
	})
}
