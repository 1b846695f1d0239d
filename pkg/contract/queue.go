package contract

import "slices"

// DescribeWait says, in a few words, when a prompt of the queue will reach the agent.
func (a Activity) DescribeWait(prompt Message, running bool) string {
	switch {
	case prompt.Steer && running && !prompt.Paused && slices.ContainsFunc(a.Approvals, holdsUpSteering):
		return "after you allow or deny"
	case prompt.Steer && running && !prompt.Paused:
		return "before the next step"
	case prompt.Steer:
		return "with the next prompt or retry"
	case running && !prompt.Paused:
		return "after this turn"
	case a.Plan != nil && !prompt.Paused:
		return "after the plan"
	}
	return "paused"
}

// holdsUpSteering leaves out a question, which steering closes.
func holdsUpSteering(r PermissionRequest) bool { return r.Dialog == nil }
