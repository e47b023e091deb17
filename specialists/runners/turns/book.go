package turns

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"orca-delegate/specialists/runners"
)

const progressTail = 4 << 10

// Book turns what an adapter sees into events. It is not safe for concurrent use: a session guards it.
type Book struct {
	Launch        runners.Launch
	HookAddress   string
	Conversation  runners.Conversation
	Model, Effort string // in effect, as last read from the agent
	Refusal       string // why the requested model cannot be used

	observe   func(runners.Event)
	position  int64 // in the transcript
	open      *openTurn
	busy      bool      // with something that is not our prompt
	starting  bool      // busy coming up, with no prompt
	question  string    // of the dialog that is open
	withheld  []string  // the ids of messages that ended while they lay in the agent's own queue
	takenOver bool      // the user interrupted our last turn
	aside     *openTurn // a round of theirs since then
	replaying bool      // a saved transcript is being read
}

// Running reports whether our prompt's turn has started and not ended.
func (b *Book) Running() bool { return b.open != nil && b.open.stage == started }

// Awaited reports whether our prompt has been handed over and its turn has not been seen to start.
func (b *Book) Awaited() bool { return b.open != nil && b.open.stage != held && !b.Running() }

// Admitted reports whether the agent has taken our prompt, and its turn has not been seen to start.
func (b *Book) Admitted() bool { return b.open != nil && b.open.stage == admitted }

// Bind follows a conversation. Leaving another one ends what ran there.
func (b *Book) Bind(conversation runners.Conversation) {
	previous := b.Conversation
	if previous == conversation {
		return
	}
	b.Conversation, b.position = conversation, 0
	if previous.ID != "" {
		b.position = size(conversation.Transcript)
	}
	if previous.ID != "" && previous.ID != conversation.ID {
		b.Conclude(runners.UserInterrupted, "the user switched to another conversation")
		b.Idle()
	}
}

// Admit reports whether a prompt that the agent is about to run may go ahead. One that ended
// while it lay in the agent's own queue may not.
func (b *Book) Admit(text string) bool {
	if b.Awaited() && b.open.message.foundIn(text) {
		b.open.stage = admitted
		return true
	}
	return !slices.ContainsFunc(b.withheld, func(id string) bool { return names(text, id) })
}

// Heard notes a user message in the agent's own record: our prompt, a correction, or somebody else's words.
func (b *Book) Heard(turnID, text string) {
	open := b.open
	switch {
	case b.replaying && b.Running() && open.Ending != "":
		b.end("") // a headless process leaves no other mark between two turns
	case b.Running():
		b.Continues()
		if i := b.steerIndex(text); i >= 0 {
			b.observe(runners.Steered{PromptID: open.steers[i].ID})
			open.steers = slices.Delete(open.steers, i, i+1)
			return
		}
		open.interject(text)
	case b.Awaited() && (open.launched || open.message.foundIn(text)):
		b.Start(turnID, open.message.delivery(text))
	default:
		b.Continues()
		if b.takenOver {
			b.aside = cmp.Or(b.aside, &openTurn{Turn: runners.Turn{ID: turnID}})
			b.aside.interject(text)
		}
	}
}

// Steering reports whether a text is a correction of ours that the agent has not recorded yet.
func (b *Book) Steering(text string) bool { return b.Running() && b.steerIndex(text) >= 0 }

func (b *Book) steerIndex(text string) int {
	return slices.IndexFunc(b.open.steers, func(m *Message) bool { return m.foundIn(text) })
}

// Start notes that our prompt's turn has begun.
func (b *Book) Start(turnID string, delivery runners.Delivery) {
	b.open.stage, b.open.ID = started, turnID
	if !b.open.launched && !b.replaying {
		b.open.message.unmarkQueued()
	}
	b.busy, b.takenOver, b.aside = false, false, nil
	b.observe(runners.Started{Conversation: b.Conversation, Turn: turnID, Delivery: delivery, Model: b.Model, Effort: b.Effort})
	for _, event := range b.open.early {
		b.observe(event)
	}
	if b.question != "" {
		b.observe(runners.Blocked{Question: b.question})
	}
}

// Continues notes that the agent is at work, so that an earlier conclusion no longer holds.
func (b *Book) Continues() {
	if b.Running() {
		b.open.Ending, b.open.Error, b.open.Cut = "", "", false
	} else if !b.busy {
		b.busy = true
		b.observe(runners.Busy{})
	}
}

// Said notes assistant text. Pieces with the same message id make one answer.
func (b *Book) Said(messageID, text string) {
	if round := b.round(); round != nil && text != "" {
		round.say(messageID, text)
		b.progress()
	}
}

// round is where the agent's words belong now, if anywhere.
func (b *Book) round() *openTurn {
	if b.Running() {
		return b.open
	}
	return b.aside
}

// Called notes that a tool call began.
func (b *Book) Called(callID, tool string) {
	if b.Running() && b.open.tools[callID] != tool {
		b.open.tools[callID] = tool
		b.progress()
	}
}

// Returned notes that a tool call ended.
func (b *Book) Returned(callID string) {
	if b.Running() {
		delete(b.open.tools, callID)
		b.progress()
	}
}

// Spent adds the cost of one model request.
func (b *Book) Spent(usage runners.Usage) {
	if b.Running() {
		b.open.Usage.InputTokens += usage.InputTokens
		b.open.Usage.OutputTokens += usage.OutputTokens
		b.open.Usage.Cost += usage.Cost
	}
}

func (b *Book) progress() {
	if !b.Running() {
		return
	}
	text := b.open.Text[max(0, len(b.open.Text)-progressTail):]
	b.observe(runners.Progress{
		Text: strings.ToValidUTF8(text, ""), Tools: slices.Sorted(maps.Values(b.open.tools)), Usage: b.open.Usage,
	})
}

// Wrote notes that a file tool wrote a path.
func (b *Book) Wrote(path string) {
	if b.Running() {
		b.observe(runners.Wrote{Path: path})
	} else if b.Awaited() && (b.open.launched || b.open.stage == admitted) {
		b.open.early = append(b.open.early, runners.Wrote{Path: path})
	}
}

// Block notes a dialog. A headless agent answers its dialogs itself.
func (b *Book) Block(question string) {
	if b.question == "" && !b.Launch.Headless {
		b.question = question
		b.observe(runners.Blocked{Question: question})
	}
}

// Unblock notes that no dialog is open.
func (b *Book) Unblock() {
	if b.question != "" {
		b.question = ""
		b.observe(runners.Unblocked{})
	}
}

// Conclude notes how the turn ends, unless the agent Continues. The first conclusion holds.
func (b *Book) Conclude(ending runners.Ending, reason string) {
	if round := b.round(); round != nil && round.Ending == "" {
		round.Ending, round.Error = ending, reason
	}
}

// Concluded reports whether it is known how our prompt's turn ends.
func (b *Book) Concluded() bool { return b.open != nil && b.open.Ending != "" }

// CutShort concludes a turn whose answer hit the model's output limit.
func (b *Book) CutShort() {
	if b.Running() {
		b.open.Ending, b.open.Cut = runners.Completed, true
	}
}

// Idle notes that the agent has stopped working. A headless turn ends only with its process.
func (b *Book) Idle() {
	if b.Launch.Headless {
		return
	}
	b.busy, b.starting, b.question = false, false, ""
	b.Conclude(runners.Completed, "")
	if b.Running() {
		b.end("")
	} else if b.aside != nil {
		b.observe(runners.Aside{Turn: b.aside.Turn})
		b.aside = nil
	}
	b.announce()
}

// Fail ends our prompt's turn for certain, whether or not it has started.
func (b *Book) Fail(reason string) {
	if b.open != nil {
		b.open.Ending, b.open.Error = runners.Failed, reason
	}
}

// Reject ends a prompt that was handed over and will not run. A headless one ends with its process.
func (b *Book) Reject(reason string) {
	b.withheld = append(b.withheld, b.open.message.ID)
	if b.Fail(reason); !b.Launch.Headless {
		b.end("")
		b.announce()
	}
}

func (b *Book) announce() {
	if b.open == nil && !b.busy {
		b.observe(runners.Ready{Conversation: b.Conversation, Model: b.Model, Effort: b.Effort, Refusal: b.Refusal})
	}
}

// end reports the ending. A turn with no conclusion was cut off by its agent's exit.
func (b *Book) end(exitReason string) {
	turn := b.turn()
	if turn.Ending == "" {
		turn.Ending, turn.Error = runners.AgentExited, exitReason
	}
	if b.open.cancelled && turn.Ending != runners.Completed {
		turn.Ending, turn.Error = runners.Cancelled, ""
	}
	b.open, b.takenOver = nil, b.takenOver || turn.Ending == runners.UserInterrupted
	b.observe(runners.Ended{Turn: turn})
}

func (b *Book) turn() runners.Turn {
	turn := b.open.Turn
	if b.Running() {
		turn.Model, turn.Effort = b.Model, b.Effort
	}
	return turn
}
