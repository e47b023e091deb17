package turns

import (
	"cmp"
	"encoding/json"
	"strings"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

// Withdrawn is what an agent is told of a prompt that Admit refuses.
const Withdrawn = "This message was cancelled before it began."

// HookCall is the input of a hook, in the form that Claude Code and Codex share.
type HookCall struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Turn       string `json:"turn_id"`
	Subagent   string `json:"agent_id"`
	Model      string `json:"model"`
	Prompt     string `json:"prompt"`
	Tool       string `json:"tool_name"`
	Input      struct {
		Command  string `json:"command"`
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
	} `json:"tool_input"`
}

// Path is the file that one of Claude Code's file tools was given.
func (c HookCall) Path() string { return cmp.Or(c.Input.File, c.Input.Notebook) }

// Answer handles the hooks that mean the same to both agents, and returns the call for the rest.
func (b *Book) Answer(raw json.RawMessage) (call HookCall, reply any) {
	_ = json.Unmarshal(raw, &call) // another tool's input may give these names other types; the rest is still read
	switch call.Event {
	case "SessionStart":
		if call.Subagent == "" {
			b.Model = cmp.Or(call.Model, b.Model)
			b.Bind(runners.Conversation{ID: call.Session, Transcript: call.Transcript})
		}
	case "UserPromptSubmit":
		if !b.Admit(call.Prompt) {
			reply = map[string]string{"decision": "block", "reason": Withdrawn}
		}
	case "PermissionRequest":
		b.Block(Approval(call.Tool, cmp.Or(call.Input.Command, call.Path())))
	}
	return call, reply
}

// Approval words the question of a tool's dialog.
func Approval(tool, subject string) string {
	return textfile.OneLine(strings.TrimSuffix("A dialog is open for "+tool+": "+subject, ": "), 300)
}

// Deny is the answer to PreToolUse that stops a call for a reason. With none, the agent's own permissions decide.
func Deny(reason error) any {
	if reason == nil {
		return nil
	}
	return map[string]any{"hookSpecificOutput": map[string]string{
		"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason.Error(),
	}}
}

// PatchedPaths lists the files that a patch in the apply_patch format adds, changes, deletes or moves to.
func PatchedPaths(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		for _, marker := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), marker); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}
