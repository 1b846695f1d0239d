//go:build unix

package cli

import (
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestDoctorAsksAServerWhetherItNeedsAKey(t *testing.T) {
	u := newUser(t)
	host := u.rpc()
	call(host, contract.ProvidersCreate, contract.ProviderParams{Name: "Open", BaseURL: &modeltest.New(t, "").URL})
	call(host, contract.ProvidersCreate, contract.ProviderParams{Name: "Locked", BaseURL: &modeltest.New(t, "key sk-1").URL})
	out := u.start("doctor").exits(1)
	if !strings.Contains(out, "ok       provider Open: no key") || !strings.Contains(out, "Locked wants an API key") {
		t.Errorf("doctor said:\n%s", out)
	}
}
