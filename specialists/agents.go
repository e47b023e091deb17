package specialists

import (
	"slices"

	"orca-delegate/surface/process"
)

// The tools through which an agent coordinates. Package plugin defines them; a launch must know their names.
const (
	DelegateTool = "delegate"
	ActionTool   = "specialists" // reaches every action that has no tool of its own
)

// AsAgent is As for a tool call: the caller is an agent, never a person, and has the variables that its shell tool
// would set. A conversation that this process inherited from some outer agent is dropped.
func (c *Coordinator) AsAgent(agent, dir string, variables ...string) *Coordinator {
	env := slices.Clone(c.Caller.Env)
	for _, conversation := range conversationVariables {
		env = process.Unsetenv(env, conversation[1])
	}
	env = WithoutCallersModel(process.Unsetenv(env, "PI_SESSION_FILE"))
	return c.As(dir, slices.Concat(env, []string{"AI_AGENT=" + agent}, variables))
}

// WithoutCallersModel drops the variables from which a new specialist would take its coordinator's model and effort.
func WithoutCallersModel(env []string) []string {
	return process.Unsetenv(env, "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL")
}

// Release drops the connection to a paired Orca, for a process that makes a coordinator for each call.
func (c *Coordinator) Release() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.orca != nil {
		c.orca.Close()
	}
}

// MayDelegate reports whether the caller is allowed to start specialists.
func (c *Coordinator) MayDelegate() bool {
	_, err := c.depth()
	return err == nil
}

// delegatesVariable spares a specialist's Pi from starting the package's relay, only to learn that it gets no tools.
const delegatesVariable = "ORCA_DELEGATE_DELEGATES"
