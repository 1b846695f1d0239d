package contract

const (
	// ToolJob is the name of the agent's tool that reads, awaits and stops jobs.
	ToolJob = "Job"
	// JobAgent is the agentName of a tool message that no model called, which says that a job has ended.
	JobAgent = "berth:job"
)

// A Job is a command that runs on after the call that started it. The command /jobs stops one.
type Job struct {
	// ID is its number in its task.
	ID int `json:"id"`
	// Command is the start of the command.
	Command string `json:"command"`
	Since   Time   `json:"since"`
}
