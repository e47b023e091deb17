// Package turns is the session that the adapters for Claude Code, Codex, OpenCode and described programs share.
//
// It runs one process at a time, follows the agent's transcript, serves its hooks and keeps the Book of
// the current turn. An adapter says only how its program is started and what its records mean.
package turns

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
)

// Agent is what differs between programs. A session never calls two methods at once.
// An Agent may also be a Recorder, a Watcher, a Steerer, a Controller, a Finisher and an io.Closer.
type Agent interface {
	// Command starts the program on a message, in the Book's conversation if there is one.
	// With a nil message, it opens idle in the tab; ErrUnsupported leaves the tab empty until the next prompt.
	Command(*Book, *Message) (runners.Command, error)
	// Send gives a message to the idle program in the tab. On ErrUnsupported the program is started anew.
	Send(*Book, *Message) error
}

// Recorder is an Agent with a transcript and hooks.
type Recorder interface {
	// Read takes one line of the transcript.
	Read(*Book, json.RawMessage)
	// Hook answers one hook call. The transcript has been read up to that moment.
	Hook(*Book, json.RawMessage) (reply any)
}

// Watcher is an Agent with more to look at. Look is called about twice a second while the agent is at work.
type Watcher interface{ Look(*Book) }

// Steerer is an Agent that takes a message in the middle of a turn in a tab.
type Steerer interface {
	Steer(*Book, *Message) error
}

// Controller is an Agent whose program is driven from inside. In a tab it starts at once and is never restarted.
type Controller interface {
	// Abort stops the running turn. It is repeated until the turn has ended.
	Abort(*Book)
	// Choose puts the launch's model and effort into effect, or sets the Book's Refusal.
	Choose(*Book)
}

// Finisher is an Agent that learns something from the end of its process.
type Finisher interface {
	Finish(*Book, runners.Exit)
}

// Salvage replays a transcript from a position, as runners.Runner's method of that name does.
func Salvage(recorder Recorder, conversation runners.Conversation, position int64, prompt runners.Prompt) (turn runners.Turn, found bool) {
	book := &Book{Conversation: conversation, position: position, replaying: true, open: newTurn(newMessage(runners.Launch{}, prompt))}
	book.open.stage = sent
	book.observe = func(event runners.Event) {
		if ended, ok := event.(runners.Ended); ok {
			turn, found = ended.Turn, true
		}
	}
	book.catchUp(recorder)
	if book.Running() {
		return book.turn(), true
	}
	return turn, found
}

func (b *Book) catchUp(recorder Recorder) {
	if b.Conversation.Transcript == "" {
		return
	}
	// After a failed read the position is where it stopped, and the next call tries again.
	lines, next, _ := runners.ReadTranscript[json.RawMessage](b.Conversation.Transcript, b.position)
	b.position = next
	for _, line := range lines {
		recorder.Read(b, line)
	}
}

func size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Check refuses a launch whose program is missing, that asks for a fork, or whose effort is not one of efforts.
// With no efforts, any is let through.
func Check(traits runners.Traits, launch runners.Launch, efforts ...string) error {
	if _, err := runners.LookPath(traits.Executable, launch.Env); err != nil {
		return err
	}
	if launch.Fork != "" {
		return problem.Input("fork_unsupported", "%s cannot start from a copy of a conversation; put what it needs in the brief", traits.Name).Then("runners")
	}
	if launch.Effort != "" && len(efforts) > 0 && !slices.Contains(efforts, launch.Effort) {
		return problem.Input("effort_unknown", "%s has no effort %q; choose one of %s", traits.Name, launch.Effort, strings.Join(efforts, ", "))
	}
	return nil
}

// Unenforceable is the problem of a role's tool restriction that a runner cannot hold.
func Unenforceable(runner, restriction string) error {
	return problem.Input("restriction_unsupported",
		"%s cannot honour the tool restriction %q; change the role or choose another runner", runner, restriction).Then("runners")
}

// MayWrite judges the paths of one file tool call.
func (b *Book) MayWrite(paths ...string) error {
	if b.Launch.MayWrite == nil {
		return nil
	}
	for _, path := range paths {
		if err := b.Launch.MayWrite(path); err != nil {
			return err
		}
	}
	return nil
}
