package host

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestTheDialogKeepsAKeyFromANewAddressAndClearsIt(t *testing.T) {
	w, win := openWindow(t, t.TempDir())
	win.UseDialogs()
	first, second := modeltest.New(t, ""), modeltest.New(t, "")
	id := must(contract.ProvidersCreate.Call(t.Context(), w, contract.ProviderParams{
		Name: "Mine", Protocol: contract.ProtocolCompatible, BaseURL: &first.URL, SecretValue: "not-a-real-key",
		Models: []contract.Binding{{ID: modeltest.Model}},
	})).Provider.ID
	dialog := func(kind contract.DialogKind) *contract.OpenDialog {
		return contracttest.Await(t, win, func(f contract.Frame) bool { return f.Dialog != nil && f.Dialog.Kind == kind }).Dialog
	}
	// form opens the provider's form, once the window has a provider that fits.
	form := func(fits func(contract.Provider) bool) *contract.OpenDialog {
		contracttest.Await(t, win, func(f contract.Frame) bool { return f.Dialog == nil && slices.ContainsFunc(f.Providers, fits) })
		win.Run("providers", "")
		win.AnswerDialog(dialog(contract.DialogList).Serial, contract.DialogAnswer{Item: id})
		return dialog(contract.DialogForm)
	}
	save := func(d *contract.OpenDialog, field, value string) {
		win.AnswerDialog(d.Serial, contract.DialogAnswer{Button: "save", Values: map[string]string{field: value}})
	}

	save(form(func(p contract.Provider) bool { return p.HasSecret }), "baseUrl", second.URL)
	contracttest.Await(t, win, func(f contract.Frame) bool {
		return f.Note != nil && strings.Contains(f.Note.Text, first.URL+", so it is not sent to the new address")
	})
	moved := form(func(p contract.Provider) bool { return p.KeyAddress != "" })
	if key := moved.Fields[2]; !strings.Contains(key.Help, first.URL) {
		t.Errorf("the key's field is %+v", key)
	}

	save(moved, "clearKey", "true")
	cleared := form(func(p contract.Provider) bool { return !p.HasSecret })
	if slices.ContainsFunc(cleared.Fields, func(f contract.Field) bool { return f.Name == "clearKey" || strings.Contains(f.Help, first.URL) }) {
		t.Errorf("the form still speaks of a key: %+v", cleared.Fields)
	}
	w.gives("providers.getSecret", `{"id":`+quote(id)+`}`, `{"value":null}`)
}
