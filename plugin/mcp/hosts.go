package mcp

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"orca-delegate/plugin"
	"orca-delegate/specialists"
)

// Where a host's timeout can be set, calls wait for longPatience and the host for a little more.
const (
	longPatience = 25 * time.Minute
	hostTimeout  = 30 * time.Minute
)

// entry is the server's part of a host's settings. Its values have the types that decoding gives.
type entry = map[string]any

// forwarded names what the proof, Orca's CLI and the runners' look-up read. Codex strips every other variable.
func forwarded() []any {
	return []any{
		"ORCA_PANE_KEY", "ORCA_TERMINAL_HANDLE", "ORCA_TAB_ID", "ORCA_WORKTREE_ID", "ORCA_WORKSPACE_ID", "ORCA_WORKSPACE_ROOT",
		"ORCA_USER_DATA_PATH", "ORCA_CLI_COMMAND", "ORCA_DEV_REPO_ROOT", "ORCA_AGENT_LAUNCH_TOKEN", "ORCA_AGENT_SESSION_ID",
		"ORCA_STRUCTURED_SESSION", "ORCA_ENVIRONMENT", "ORCA_PAIRING_CODE", "ORCA_REMOTE_PAIRING", "ORCA_RELAY_SOCKET_PATH",
		"ORCA_ORCHESTRATION_COMPATIBILITY_HOST_KIND", "ORCA_ORCHESTRATION_COMPATIBILITY_HOST_ID",
		"ORCA_ORCHESTRATION_COMPATIBILITY_HOST_INCARNATION", "ORCA_ORCHESTRATION_COMPATIBILITY_ATTACHMENT",
		"ORCA_DELEGATE_HOME", "ORCA_DELEGATE_SPECIALIST", "ORCA_DELEGATE_TRANSPORT",
		"TERM_PROGRAM", "TMUX", "TMUX_PANE", "WSL_DISTRO_NAME", "WSL_INTEROP", "WSLENV", "XDG_CONFIG_HOME", "APPDATA",
	}
}

// Installations returns the server's entry and the skill, for each host that we know.
func Installations(c *specialists.Coordinator) []plugin.Installation {
	folder := func(variable string, usual ...string) string {
		return c.Abs(cmp.Or(c.Getenv(variable), filepath.Join(append([]string{c.UserHome()}, usual...)...)))
	}
	host := func(host, then, home string, settings plugin.InstalledFile) plugin.Installation {
		skill := plugin.OwnFile(filepath.Join(home, "skills", name, "SKILL.md"), plugin.Skill(true))
		return plugin.Installation{Host: host, Then: then, Files: []plugin.InstalledFile{settings, skill}}
	}
	patient := []any{"mcp", "--patience", longPatience.String()}
	codex, openCode := folder("CODEX_HOME", ".codex"), filepath.Join(folder("XDG_CONFIG_HOME", ".config"), "opencode")
	openCodeSettings := filepath.Join(openCode, "opencode.jsonc")
	if _, err := os.Stat(openCodeSettings); err != nil {
		openCodeSettings = filepath.Join(openCode, "opencode.json")
	}
	return []plugin.Installation{
		host("claude", "Start Claude Code in an Orca tab.", folder("CLAUDE_CONFIG_DIR", ".claude"),
			settingsFile(filepath.Join(folder("CLAUDE_CONFIG_DIR"), ".claude.json"), jsonSettings{"mcpServers"},
				entry{"type": "stdio", "command": c.Self, "args": patient, "timeout": float64(hostTimeout.Milliseconds())})),
		host("codex", "Start `codex --no-daemon` in an Orca tab: its daemon belongs to no tab.", codex,
			settingsFile(filepath.Join(codex, "config.toml"), tomlSettings{},
				entry{"command": c.Self, "args": patient, "env_vars": forwarded(), "tool_timeout_sec": int64(hostTimeout.Seconds())})),
		host("opencode", "Start OpenCode in an Orca tab.", openCode,
			settingsFile(openCodeSettings, jsonSettings{"mcp"}, entry{"type": "local", "command": []any{c.Self, "mcp"}})),
	}
}

// format edits our entry in one kind of settings file, and no other byte.
type format interface {
	read(text []byte) (entry, error) // nil when there is none
	add(text []byte, e entry, newline string) ([]byte, error)
	remove(text []byte) ([]byte, error)
}

// settingsFile keeps any fields that the user added to our entry.
func settingsFile(path string, f format, wanted entry) plugin.InstalledFile {
	edit := func(old []byte, install bool) ([]byte, error) {
		text := bytes.TrimPrefix(old, []byte("\ufeff"))
		mark := old[:len(old)-len(text)]
		present, err := f.read(text)
		merged := entry{}
		maps.Copy(merged, present)
		maps.Copy(merged, wanted)
		if err != nil || install && reflect.DeepEqual(present, merged) || !install && present == nil {
			return old, err
		}
		newline := "\n"
		if bytes.Contains(text, []byte("\r\n")) {
			newline = "\r\n"
		}
		if present != nil {
			text, err = f.remove(text)
		}
		if err == nil && install {
			text, err = f.add(text, merged, newline)
		}
		if err == nil {
			_, err = f.read(text) // never write what the host could not load
		}
		return append(append([]byte{}, mark...), text...), err
	}
	return plugin.InstalledFile{
		Path:    path,
		With:    func(old []byte) ([]byte, error) { return edit(old, true) },
		Without: func(old []byte) ([]byte, error) { return edit(old, false) },
	}
}
