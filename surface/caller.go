// Package surface proves where a caller runs and chooses where its delegate will.
//
// Orca's variables are only a hint, because tmux, editors and nested shells inherit them. [Prove] ties the
// caller to a live tab through its ancestors, and [Choose] turns that proof and the request into a surface
// or a question.
package surface

import (
	"strings"

	"orca-delegate/surface/process"
)

const paneVariable = "ORCA_PANE_KEY"

// Caller is the process on whose behalf a command runs.
type Caller struct {
	PID int
	Dir string   // its working directory
	Env []string // as os.Environ gives it
}

func (c Caller) getenv(name string) string { return process.Getenv(c.Env, name) }

// firstSet returns the first of the names that has a value, or "".
func (c Caller) firstSet(names ...string) string {
	for _, name := range names {
		if c.getenv(name) != "" {
			return name
		}
	}
	return ""
}

// hint names a variable that only an Orca terminal or chat sets. The variables that locate an
// installation, such as ORCA_USER_DATA_PATH, are none.
func (c Caller) hint() string {
	name := c.firstSet(paneVariable, "ORCA_TERMINAL_HANDLE", "ORCA_TAB_ID", "ORCA_WORKTREE_ID", "ORCA_AGENT_SESSION_ID", "ORCA_STRUCTURED_SESSION")
	if name == "" && c.getenv("TERM_PROGRAM") == "Orca" {
		return "TERM_PROGRAM"
	}
	return name
}

// Hinted reports whether anything suggests Orca. If not, the verdict is Outside.
func (c Caller) Hinted() bool { return c.hint() != "" }

func (c Caller) inChat() bool {
	return c.firstSet("ORCA_AGENT_SESSION_ID", "ORCA_STRUCTURED_SESSION") != "" ||
		strings.HasPrefix(c.getenv("ORCA_TERMINAL_HANDLE"), "structworker_")
}
