package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"runtime"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

// checkObservable refuses settings under which Claude Code skips our hooks or keeps no transcript.
func checkObservable(launch runners.Launch) error {
	files := []string{
		filepath.Join(turns.SettingsFolder(launch, "CLAUDE_CONFIG_DIR", ".claude"), "settings.json"),
		filepath.Join(launch.Dir, ".claude", "settings.json"),
		filepath.Join(launch.Dir, ".claude", "settings.local.json"),
		filepath.Join(managedFolder(), "managed-settings.json"),
	}
	return cmp.Or(
		turns.RefuseVariables("Claude Code", launch, "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SKIP_PROMPT_HISTORY"),
		turns.RefuseHooksOff("Claude Code", files, func(content []byte) *bool {
			var settings struct{ DisableAllHooks *bool }
			_ = json.Unmarshal(content, &settings) // what cannot be read has no say
			return settings.DisableAllHooks
		}))
}

func managedFolder() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}
