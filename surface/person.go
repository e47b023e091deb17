package surface

import (
	"slices"
	"strings"

	"orca-delegate/surface/process"
)

// ByPerson reports whether no agent stands between the caller and its terminal. It keeps a model from
// approving itself by mistake; it is no security boundary.
func ByPerson(caller Caller) bool {
	marker := caller.firstSet("ORCA_DELEGATE_SPECIALIST", "ORCA_AGENT_SESSION_ID", "AI_AGENT",
		"PI_CODING_AGENT", "PI_SESSION_ID", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID",
		"CODEX_THREAD_ID", "CODEX_SESSION_ID", "OPENCODE", "OPENCODE_PID", "GEMINI_CLI")
	if marker != "" {
		return false
	}
	chain, err := process.Ancestors(caller.PID)
	return err == nil && !slices.ContainsFunc(upToTerminal(chain), isAgent)
}

// upToTerminal keeps the program that opened the terminal, since an agent's shell tool may open one.
// Whoever started that program does not type in it.
func upToTerminal(chain []process.Process) []process.Process {
	if leader := slices.IndexFunc(chain, ownsTerminal); leader >= 0 {
		return chain[:min(leader+2, len(chain))]
	}
	return chain
}

func ownsTerminal(p process.Process) bool { return p.OwnsTerminal }

func isAgent(p process.Process) bool {
	// Packages name their binaries ".opencode", "claude.exe" or "codex-x86_64-…".
	name := strings.TrimSuffix(strings.TrimPrefix(p.Name, "."), ".exe")
	switch name {
	case "pi", "omp", "claude", "codex", "opencode", "gemini", "grok", "cursor-agent":
		return true
	}
	return strings.HasPrefix(name, "codex-")
}
