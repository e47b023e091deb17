package pi

import (
	"regexp"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
)

// toolFlags turns a role's restrictions into Pi's flags.
func toolFlags(launch runners.Launch) ([]string, error) {
	allowed, err := toolNames(launch.AllowTools)
	if err != nil {
		return nil, err
	}
	denied, err := toolNames(launch.DenyTools)
	if err != nil {
		return nil, err
	}
	if slices.Contains(denied, "bash") {
		denied = append(denied, "powershell") // the shell tool on Windows
	}
	var flags []string
	if len(allowed) > 0 {
		// MCP tools outlive an allowlist that names none of them.
		if !slices.ContainsFunc(allowed, func(name string) bool { return strings.HasPrefix(name, "mcp__") }) {
			denied = append(denied, "mcp__*")
		}
		for _, tool := range launch.Tools {
			allowed = append(allowed, tool.Name)
		}
		flags = append(flags, "--tools", strings.Join(allowed, ","))
	}
	if len(denied) > 0 {
		flags = append(flags, "--exclude-tools", strings.Join(denied, ","))
	}
	return flags, nil
}

// toolNames checks a role's tools, which already have Pi's names. Any plain name may be an extension's tool.
func toolNames(written []string) (names []string, err error) {
	for _, name := range written {
		if !regexp.MustCompile(`^[\w*][\w*.-]*$`).MatchString(name) {
			return nil, problem.Input("restriction_unsupported",
				"Pi allows or denies whole tools, so it cannot honour %q; change the role or choose another runner", name).Then("runners")
		}
		if strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") == 1 && !strings.Contains(name, "*") {
			name += "__*" // a whole server
		}
		names = append(names, name)
	}
	return names, nil
}
