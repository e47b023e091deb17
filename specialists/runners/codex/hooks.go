package codex

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

// checkObservable refuses a configuration under which Codex skips our hooks.
func checkObservable(launch runners.Launch) error {
	files := []string{
		filepath.Join(turns.SettingsFolder(launch, "CODEX_HOME", ".codex"), "config.toml"), filepath.Join(launch.Dir, ".codex", "config.toml"),
	}
	return turns.RefuseHooksOff("Codex", files, func(content []byte) *bool {
		var config struct {
			Features struct {
				Hooks *bool
				Older *bool `toml:"codex_hooks"`
			}
		}
		_ = toml.Unmarshal(content, &config) // what cannot be read has no say
		if on := cmp.Or(config.Features.Hooks, config.Features.Older); on != nil {
			return new(!*on)
		}
		return nil
	})
}

// hookFlags adds our hooks for one launch. Codex runs a hook only if it knows the hash of its definition,
// so the flags name those hashes; nobody else's hooks are affected and nothing is saved.
func hookFlags(b *turns.Book) (flags []string) {
	command, source := shellWord(b.Launch.Self)+" hook "+shellWord(b.HookAddress), "/<session-flags>/config.toml"
	if runtime.GOOS == "windows" {
		command, source = "& "+command, `C:\<session-flags>\config.toml`
	}
	events := [][2]string{{"SessionStart", "session_start"}, {"PreToolUse", "pre_tool_use"}}
	if !b.Launch.Headless {
		events = append(events, [][2]string{
			{"UserPromptSubmit", "user_prompt_submit"}, {"PostToolUse", "post_tool_use"}, {"PermissionRequest", "permission_request"},
		}...)
	}
	var known []string
	for _, event := range events {
		flags = append(flags, "-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s}]}]`, event[0], quote(command)))
		definition := fmt.Appendf(nil, `{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":600,"type":"command"}]}`, event[1], quote(command))
		known = append(known, fmt.Sprintf(`%s={trusted_hash="sha256:%x"}`, quote(source+":"+event[1]+":0:0"), sha256.Sum256(definition)))
	}
	return append(flags, "-c", "hooks.state={"+strings.Join(known, ",")+"}")
}

// shellWord quotes for the shell that runs a hook: PowerShell on Windows, a POSIX one elsewhere.
func shellWord(word string) string {
	escaped := `'\''`
	if runtime.GOOS == "windows" {
		escaped = "''"
	}
	return "'" + strings.ReplaceAll(word, "'", escaped) + "'"
}

// quote writes a string that is both JSON and TOML.
func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.NewReplacer("\n", "", "\x7f", `\u007f`).Replace(quoted.String())
}

func (a *agent) Hook(b *turns.Book, raw json.RawMessage) any {
	call, reply := b.Answer(raw)
	if call.Event == "UserPromptSubmit" && reply == nil && call.Subagent == "" && b.Admitted() {
		a.admitted = call.Turn
	}
	if call.Event == "PostToolUse" {
		b.Unblock() // also for a subagent's dialog, of which our rollout shows nothing
	}
	if call.Event == "PreToolUse" && call.Tool == "apply_patch" {
		return turns.Deny(b.MayWrite(turns.PatchedPaths(call.Input.Command)...))
	}
	return reply
}
