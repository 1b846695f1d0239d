package contract_test

import (
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func (d *desk) waitsFor(request contract.PermissionRequest) {
	id := d.stored(project, "hello")
	d.settle()
	d.win.Select(id)
	d.settle()
	d.host.SetActivity(id, contract.Activity{Approvals: []contract.PermissionRequest{request}})
	d.settle()
}

func TestARuleStartsFromTheRequestAndSurvivesARefusal(t *testing.T) {
	atDialogs(t, func(d *desk) {
		d.waitsFor(contract.PermissionRequest{RequestID: "r", Command: "git push origin", Patterns: []string{"git push *"}})
		d.win.Run("permissions", "")
		form := d.answer(contract.DialogAnswer{Button: "deny"})
		expect(d, "the form", []string{form.Title, form.Fields[0].Value}, []string{"Always deny in this project", "git push *"})
		d.host.Fail(contract.PermissionsAddRule, diskFull())
		form = d.answer(contract.DialogAnswer{Button: "add", Values: map[string]string{"pattern": "git *"}})
		expect(d, "after a refusal", []string{form.Error, form.Fields[0].Value}, []string{diskFull().Message, "git *"})
	})
}

func TestTheWordsOfADenialAreNotLost(t *testing.T) {
	atDialogs(t, func(d *desk) {
		d.waitsFor(contract.PermissionRequest{RequestID: "r", Command: "rm x"})
		late := contract.CodeNotFound.Errorf("another window was first")
		d.host.Fail(contract.PermissionsResolve, late)
		d.send("/deny keep it")
		expect(d, "the composer", d.settle().Composer.Text, "keep it")

		d.host.Fail(contract.PermissionsResolve, late)
		d.win.Run("deny", "")
		form := d.answer(contract.DialogAnswer{Button: "deny", Values: map[string]string{"words": "move it"}})
		expect(d, "the form", []string{form.Quote, form.Fields[0].Value, form.Error}, []string{"rm x", "move it", late.Message})
	})
}
