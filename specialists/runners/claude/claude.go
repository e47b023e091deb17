// Package claude runs Claude Code as a specialist, in a tab or headless.
//
// The first brief goes on the command line, or on standard input when headless. Later ones reach a tab
// through the session's inbox socket, which leaves the keyboard alone. Turns are read from the transcript.
package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
	"orca-delegate/surface/process"
)

const (
	executable = "claude"
	fileTools  = "Write|Edit|MultiEdit|NotebookEdit"
)

// New returns the adapter for Claude Code.
func New() runners.Runner { return runner{} }

type runner struct{}

func (runner) Traits() runners.Traits {
	return runners.Traits{
		Name:       "claude",
		Executable: executable,
		Channel:    "command line, then its inbox",
		Guard:      "a guard on its file tools; its own permission settings decide on shell commands",
		Model:      "with the first answer",
		Steers:     hasInbox,
		Tried:      true,
	}
}

func (r runner) Check(launch runners.Launch) error {
	// --tools takes whole tools, and a rule under --allowedTools would grant where the role means to limit.
	if i := slices.IndexFunc(launch.AllowTools, func(tool string) bool { return strings.Contains(tool, "(") }); i >= 0 {
		return turns.Unenforceable("Claude Code", launch.AllowTools[i])
	}
	return turns.Check(r.Traits(), launch, "low", "medium", "high", "xhigh", "max")
}

func (r runner) Open(launch runners.Launch, observe func(runners.Event)) (runners.Session, error) {
	if err := checkObservable(launch); err != nil {
		return nil, err
	}
	// A Claude Code that inherits these takes itself for another one's child, and saves no transcript.
	launch.Env = process.Unsetenv(launch.Env, "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION",
		"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_EFFORT", "CLAUDE_PID")
	return turns.Open(r, launch, observe, func(*turns.Session) turns.Agent { return &agent{} })
}

func (runner) Salvage(conversation runners.Conversation, position int64, prompt runners.Prompt) (runners.Turn, bool) {
	return turns.Salvage(&agent{}, conversation, position, prompt)
}

type agent struct {
	answer   string    // the id under which assistant text is gathered
	cut      bool      // the last answer hit the output limit or lost its connection, and the next goes on from it
	counted  string    // the last message whose usage was added; each of its blocks repeats it
	queued   []string  // texts that will prolong our turn once Claude Code takes them from its queue
	prompted time.Time // when the turn began that no Stop hook has ended yet
	asked    time.Time // when the last dialog opened

	printed *strings.Builder // by a headless run
}

func (a *agent) Command(b *turns.Book, message *turns.Message) (runners.Command, error) {
	*a = agent{}
	launch := b.Launch
	// Without this, an error under a model alias is answered by another model.
	command := runners.Command{Executable: executable, Env: []string{"CLAUDE_CODE_NO_MODEL_FALLBACK=1"}}
	settings, instructions := filepath.Join(launch.StateDir, "claude-settings.json"), filepath.Join(launch.StateDir, "instructions.md")
	args := append(toolFlags(launch), "--settings", settings)
	if launch.Instructions != "" {
		args = append(args, "--append-system-prompt-file", instructions)
	}
	if launch.Model != "" {
		args = append(args, "--model="+launch.Model)
	}
	if launch.Effort != "" {
		args = append(args, "--effort", launch.Effort)
		command.Env = append(command.Env, "CLAUDE_CODE_EFFORT_LEVEL="+launch.Effort) // an inherited one beats the flag
	}
	if b.Conversation.ID != "" {
		args = append(args, "--resume", b.Conversation.ID)
	}
	if launch.Headless {
		a.printed = &strings.Builder{}
		args, command.Output = append(args, "--print"), a.printed
	} else if hasInbox {
		args = append(args, "--messaging-socket-path", inboxPath(b))
	}
	command.Args = args
	err := cmp.Or(
		message.Attach(&command, launch),
		os.WriteFile(settings, hookSettings(b), 0o600),
		os.WriteFile(instructions, []byte(launch.Instructions), 0o600))
	return command, err
}

// Finish concludes a headless turn whose answer the transcript lacks: it was empty, or could not be saved.
func (a *agent) Finish(b *turns.Book, exit runners.Exit) {
	if b.Launch.Headless && exit.Code == 0 && !b.Concluded() {
		b.Said("printed", strings.TrimSpace(a.printed.String()))
		b.Conclude(runners.Completed, "")
	}
}

// toolFlags only ever takes tools away.
func toolFlags(launch runners.Launch) (flags []string) {
	if len(launch.AllowTools) > 0 {
		flags = append(flags, "--tools="+strings.Join(slices.DeleteFunc(slices.Clone(launch.AllowTools), isMCP), ","))
	}
	denied := launch.DenyTools
	if len(launch.Write) == 0 {
		denied = slices.Concat(denied, []string{"Write", "Edit", "NotebookEdit"})
	}
	for _, tool := range denied {
		flags = append(flags, "--disallowedTools="+tool)
	}
	return flags
}

func isMCP(tool string) bool { return strings.HasPrefix(tool, "mcp__") }

// hookSettings adds our hooks beside the user's, for this launch only. With args, no shell is involved.
func hookSettings(b *turns.Book) []byte {
	relay := []map[string]any{{"type": "command", "command": b.Launch.Self, "args": []string{"hook", b.HookAddress}}}
	matchers := map[string]string{"SessionStart": "", "PreToolUse": "^(" + fileTools + "|mcp__.*)$", "PostToolUse": fileTools}
	if !b.Launch.Headless {
		maps.Copy(matchers, map[string]string{"UserPromptSubmit": "", "PermissionRequest": "", "Stop": "", "StopFailure": ""})
	}
	hooks := map[string]any{}
	for event, matcher := range matchers {
		hooks[event] = []map[string]any{{"matcher": matcher, "hooks": relay}}
	}
	// A brief that is too long to send must be readable, as if it had been sent.
	briefs := "Read(//" + strings.TrimPrefix(filepath.ToSlash(turns.PromptFolder(b.Launch)), "/") + "/*.md)"
	settings, _ := json.Marshal(map[string]any{"hooks": hooks, "permissions": map[string]any{"allow": []string{briefs}}}) // only strings
	return settings
}
