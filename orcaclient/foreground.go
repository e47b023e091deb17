package orcaclient

import (
	"context"
	"path"
	"slices"
	"strings"
)

// Foreground names the program in front in a terminal, or gives "" when that is a shell. Unlike an agent's status,
// it changes when the agent exits. Orca's executable has no command for it.
func (c *Client) Foreground(ctx context.Context, handle string) (string, error) {
	inspected, err := askFor[struct {
		Name string `json:"foregroundProcess"`
	}](ctx, c, "process", call{method: "terminal.inspectProcess", fields: []field{onTerminal(handle)}})
	// Headless Orca says terminal_gone here of a live tab that is older than its last restart.
	if err == nil && inspected.Name == "" || CodeOf(err) == "terminal_gone" {
		err = call{}.explain(failed(Unknown, "foreground_unknown", "Orca cannot tell which program is in front in %s, as happens to a tab that outlived a restart", handle))
	}
	name := strings.TrimSuffix(strings.TrimPrefix(path.Base(strings.ToLower(strings.ReplaceAll(inspected.Name, `\`, "/"))), "-"), ".exe")
	shells := []string{"bash", "zsh", "fish", "sh", "dash", "ash", "ksh", "csh", "tcsh", "nu", "xonsh", "elvish", "pwsh", "powershell", "cmd", "login"}
	if err != nil || slices.Contains(shells, name) {
		return "", err
	}
	return name, nil
}
