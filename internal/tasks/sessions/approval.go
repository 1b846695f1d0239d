package sessions

import (
	"regexp"

	"github.com/berth/berth/pkg/contract"
)

// approvalPrompt matches the prompt that starts a plan's work, which older stores have with no mark.
var approvalPrompt = regexp.MustCompile(`^I approve the (plan|goal) “(?s:.*)” \(\.pi/.*\)\. Carry it out`)

// FirstApproval returns the first approval of a plan among messages, or nil.
func FirstApproval(messages []contract.Message) *contract.PlanMark {
	for _, m := range messages {
		if m.Plan != nil && m.Plan.Fate == contract.PlanApproved {
			return m.Plan
		}
		if match := approvalPrompt.FindStringSubmatch(m.Content); match != nil && m.Role == contract.RoleUser {
			return &contract.PlanMark{Kind: contract.Mode(match[1]), Fate: contract.PlanApproved, PermissionMode: contract.PermissionInherit}
		}
	}
	return nil
}

// withdrawWaiting readies a message for a copy of its task. A plan that waits stays with the original.
func withdrawWaiting(m *contract.Message) {
	if m.Plan != nil && m.Plan.Fate == contract.PlanWaiting {
		m.Plan.Fate = contract.PlanWithdrawn
	}
}
