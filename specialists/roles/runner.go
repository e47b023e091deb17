package roles

import (
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
)

// The runners whose role files and tool names we read.
const (
	pi     = "pi"
	claude = "claude"
)

// sharedTools pairs Pi's name for a tool with Claude Code's. The first pair for a name is its translation.
var sharedTools = [][2]string{
	{"read", "Read"},
	{"write", "Write"},
	{"edit", "Edit"},
	{"bash", "Bash"},
	{"powershell", "PowerShell"},
	{"grep", "Grep"},
	{"find", "Glob"},
	{"ls", "Glob"},
	{"ls", "LS"},
	{"edit", "MultiEdit"},
}

// For returns the role as one runner needs it: tools under that runner's names, and no model or effort
// that was meant for another. A restriction that has no such form is the problem role_unsupported.
func (r Role) For(runner string) (Role, error) {
	if r.Runner != "" && r.Runner != runner {
		if r.Model != "" && !isTier(r.Model) {
			r.Notes = append(slices.Clone(r.Notes), "the model "+r.Model+" is for "+r.Runner+", so "+runner+" does not get it")
			r.Model = ""
		}
		r.Effort = ""
	}
	r.Runner = runner
	// A rule such as Bash(rm *) means something only to Claude Code; elsewhere it would deny nothing.
	if i := slices.IndexFunc(r.DenyTools, isRule); i >= 0 && runner != claude {
		return r, problem.Input("role_unsupported", "the role %s denies %s, which only Claude Code can enforce; use --runner claude", r.Name, r.DenyTools[i])
	}
	r.AllowTools, r.DenyTools = translate(r.AllowTools, runner), translate(r.DenyTools, runner)
	return r, nil
}

func isRule(tool string) bool { return strings.Contains(tool, "(") }

// translate keeps a name that it does not know, which may be an extension's; an allowlist can only get narrower by it.
func translate(tools []string, runner string) []string {
	if runner != pi && runner != claude {
		return tools
	}
	var names []string
	for _, tool := range tools {
		if name := nameFor(runner, tool); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func nameFor(runner, tool string) string {
	for _, pair := range sharedTools {
		if strings.EqualFold(pair[0], tool) || strings.EqualFold(pair[1], tool) {
			if runner == claude {
				return pair[1]
			}
			return pair[0]
		}
	}
	return tool
}

func hasTool(tools []string, wanted string) bool {
	return slices.ContainsFunc(tools, func(tool string) bool { return strings.EqualFold(nameFor(pi, tool), nameFor(pi, wanted)) })
}
