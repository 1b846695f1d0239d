package contract_test

import (
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestSavingADeadAddressSaysSo(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.host.Fail(contract.ProvidersDiscoverModels, contract.ErrorCode("PROVIDER_UNREACHABLE").Errorf("Cannot reach Local."))
		form := contract.ProviderForm{Name: "Local", Protocol: contract.ProtocolCompatible, BaseURL: "http://localhost:1", Model: "tiny"}
		expect(d, "saving", d.win.SaveProvider(d.Context(), form), nil)
		expect(d, "the note", d.settle().Note.Text, "Local is saved, but did not list its models: Cannot reach Local.")
	})
}
