// Package codex runs Codex as a specialist, in a tab or headless.
//
// The first brief goes on the command line, or on standard input when headless. Later ones reach a tab
// through `codex queue`, which leaves the keyboard alone. Turns are read from the rollout file.
package codex

import (
	"fmt"
	"slices"
	"strings"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
	"orca-delegate/surface/process"
)

const executable = "codex"

// New returns the adapter for Codex.
func New() runners.Runner { return runner{} }

type runner struct{}

func (runner) Traits() runners.Traits {
	return runners.Traits{
		Name:       "codex",
		Executable: executable,
		Channel:    "command line, then its queue",
		Guard:      "its sandbox; inside a writable checkout, a guard on its patches",
		Model:      "at the start",
		Tried:      true,
	}
}

func (r runner) Check(launch runners.Launch) error {
	if len(launch.AllowTools) > 0 {
		return turns.Unenforceable("Codex", strings.Join(launch.AllowTools, ", "))
	}
	for _, tool := range launch.DenyTools {
		heldBySandbox := len(launch.Write) == 0 && slices.Contains([]string{"write", "edit", "multiedit", "notebookedit"}, strings.ToLower(tool))
		if !heldBySandbox {
			return turns.Unenforceable("Codex", tool)
		}
	}
	// Codex itself would send any word.
	return turns.Check(r.Traits(), launch, "none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent")
}

func (r runner) Open(launch runners.Launch, observe func(runners.Event)) (runners.Session, error) {
	if err := checkObservable(launch); err != nil {
		return nil, err
	}
	launch.Env = process.Unsetenv(launch.Env, "CODEX_THREAD_ID", "CODEX_SESSION_ID")
	return turns.Open(r, launch, observe, func(*turns.Session) turns.Agent { return &agent{} })
}

func (runner) Salvage(conversation runners.Conversation, position int64, prompt runners.Prompt) (runners.Turn, bool) {
	return turns.Salvage(&agent{}, conversation, position, prompt)
}

type agent struct {
	interrupted bool     // Codex then holds its queue until a person runs a turn
	subagents   []string // the threads that our turn set to work
	admitted    string   // the turn in which our hook saw our prompt
	counted     tokens   // the conversation's total at the last count, which Codex can repeat
	lingering   bool     // the answer is in, and some of them still work
}

func (a *agent) Command(b *turns.Book, message *turns.Message) (runners.Command, error) {
	*a = agent{}
	launch := b.Launch
	sandbox := "read-only"
	if len(launch.Write) > 0 {
		sandbox = "workspace-write"
	}
	args := []string{"--no-daemon"} // the shared daemon would run hooks and tools in another tab's environment
	if launch.Headless {
		args = []string{"exec"}
		if len(launch.Write) == 0 {
			args = append(args, "--skip-git-repo-check") // the check is there to keep edits undoable
		}
	}
	args = append(append(args, hookFlags(b)...), "--sandbox", sandbox)
	if launch.Model != "" {
		args = append(args, "--model="+launch.Model)
	}
	if launch.Effort != "" {
		args = append(args, "-c", "model_reasoning_effort="+quote(launch.Effort))
	}
	if launch.Instructions != "" {
		args = append(args, "-c", "developer_instructions="+quote(launch.Instructions))
	}
	if b.Conversation.ID != "" {
		args = append(args, "resume", b.Conversation.ID)
	}
	if launch.Headless {
		args = append(args, "-")
	}
	command := runners.Command{Executable: executable, Args: args}
	err := message.Attach(&command, launch)
	return command, err
}

func (a *agent) Send(b *turns.Book, message *turns.Message) error {
	text, err := message.Within(turns.ArgumentLimit())
	if err != nil {
		return err
	}
	aside := b.Launch
	aside.Headless = true
	queue, err := runners.Start(aside, runners.Command{
		Executable: executable, Args: []string{"queue", "--thread", b.Conversation.ID, "--message", text},
	}, func(runners.Event) {})
	if err != nil {
		return err
	}
	if exit := queue.Wait(); exit.Code != 0 {
		return fmt.Errorf("the message could not be queued: %s", exit.Reason)
	}
	if a.interrupted {
		b.Stalled("Codex holds its queue after an interrupt. Send it any message in its tab; this one runs next.")
	}
	return nil
}
