package host_test

import (
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestTheSpendingLimitIsSetInSettings(t *testing.T) {
	r := enginetest.New(t, "")
	const refused = -1
	for typed, want := range map[string]float64{"2.50": 2.5, " $3 ": 3, "4$": 4, "": 0, "1,50": refused, "-1": refused, "NaN": refused} {
		outcome := enginetest.Call(r, contract.CommandsRun, contract.RunParams{Name: "settings", Answer: contract.DialogAnswer{
			Dialog: "general", Button: "save", Values: map[string]string{"spending_limit": typed}, Changed: []string{"spending_limit"},
		}})
		got := float64(refused)
		if outcome.Dialog == nil {
			got = *enginetest.Call(r, contract.SettingsGet, contract.None{}).SpendingLimit
		}
		if got != want {
			t.Errorf("%q gave %v, want %v", typed, got, want)
		}
	}
}
