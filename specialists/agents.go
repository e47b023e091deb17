package specialists

import (
	"slices"

	"orca-delegate/specialists/runners"
)

// AsAgent is As for a tool call: the caller is an agent, never a person, and has the variables that its shell tool
// would set. A conversation that this process inherited from some outer agent is dropped.
func (c *Coordinator) AsAgent(agent, dir string, variables ...string) *Coordinator {
	env := slices.Clone(c.Caller.Env)
	for _, conversation := range conversationVariables {
		env = runners.Unsetenv(env, conversation[1])
	}
	env = runners.Unsetenv(env, "PI_SESSION_FILE", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL")
	return c.As(dir, slices.Concat(env, []string{"AI_AGENT=" + agent}, variables))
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

// Notices returns what is due at this moment. Those that Listen showed may have been acknowledged since.
func (c *Coordinator) Notices() ([]Notice, error) {
	roster, err := c.Roster()
	if err != nil {
		return nil, err
	}
	return c.notices(slices.DeleteFunc(roster, func(d *Dossier) bool { return !c.owns(d) }))
}
