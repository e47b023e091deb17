package pi

import (
	"cmp"
	"os"
	"slices"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
)

// round gathers what follows a user's message in the session file.
type round struct {
	turn        runners.Turn
	stopReason  string // of the assistant's last message
	failure     string
	interjected bool
}

func (r *round) addAssistant(message wire.Message) {
	r.setText(string(message.Content))
	r.stopReason, r.failure = message.StopReason, message.ErrorMessage
	r.turn.Model, r.turn.Effort = message.Provider+"/"+message.Model, message.ThinkingLevel
	r.turn.Usage.InputTokens += message.Usage.Input + message.Usage.CacheRead + message.Usage.CacheWrite
	r.turn.Usage.OutputTokens += message.Usage.Output
	r.turn.Usage.Cost += message.Usage.Cost.Total
}

func (r *round) addUser(message wire.Message) {
	r.setText("")
	r.turn.Earlier = append(r.turn.Earlier, runners.Interjection+string(message.Content))
	r.stopReason, r.interjected = "", true
}

// setText makes the answer so far an earlier text, unless it is an attempt that failed and was retried.
func (r *round) setText(text string) {
	if r.turn.Text != "" && r.stopReason != "error" {
		r.turn.Earlier = append(r.turn.Earlier, r.turn.Text)
	}
	r.turn.Text = text
}

// settled is the turn, given that Pi has stopped working on it.
func (r *round) settled(aborted bool) runners.Turn {
	turn := r.turn
	turn.Cut = r.stopReason == "length"
	switch {
	case aborted || r.interjected || r.stopReason == "aborted":
		turn.Ending = runners.UserInterrupted
	case r.stopReason == "error" || r.stopReason == "":
		turn.Ending, turn.Error = runners.Failed, cmp.Or(r.failure, "Pi gave no answer")
	default:
		turn.Ending = runners.Completed
	}
	return turn
}

func (runner) Salvage(conversation runners.Conversation, position int64, prompt runners.Prompt) (runners.Turn, bool) {
	entries, _, _ := runners.ReadTranscript[wire.Entry](conversation.Transcript, position) // what could be read still counts
	start := slices.IndexFunc(entries, func(entry wire.Entry) bool { return records(entry, prompt) })
	if start < 0 {
		return runners.Turn{}, false
	}
	salvaged := round{turn: runners.Turn{ID: entries[start].ID}}
	for _, entry := range entries[start+1:] {
		over := salvaged.stopReason != "" && salvaged.stopReason != "toolUse"
		nextRound := entry.Message.Role == "user" || entry.Type == "custom_message" && entry.CustomType != wire.Correction
		if over && nextRound {
			break
		}
		switch entry.Message.Role {
		case "assistant":
			salvaged.addAssistant(entry.Message)
		case "user":
			salvaged.addUser(entry.Message)
		}
	}
	// A Pi that is ended aborts its turn just as Escape does, so that alone is no sign of a user.
	if salvaged.stopReason == "" || salvaged.stopReason == "toolUse" || salvaged.stopReason == "aborted" && !salvaged.interjected {
		return salvaged.turn, true
	}
	return salvaged.settled(false), true
}

// records reports whether an entry is Pi's record of a prompt.
func records(entry wire.Entry, prompt runners.Prompt) bool {
	return entry.Message.Role == "user" && runners.Compare(prompt.Text(), string(entry.Message.Content)) != runners.Altered
}

// cursor follows a session file.
type cursor struct {
	path     string
	position int64
	ahead    []wire.Entry // read, but later than the notice in hand
	reached  string       // the last leaf that was found in the file
	shared   bool         // another Pi has answered in the file
}

func cursorAtEnd(path string) cursor {
	if info, err := os.Stat(path); err == nil {
		return cursor{path: path, position: info.Size()}
	}
	return cursor{path: path} // Pi creates the file with the first message
}

// skipTo moves past what the file holds, before a turn that goes on from the state's leaf.
func (c *cursor) skipTo(state wire.State) {
	shared := c.path == state.Conversation.Transcript && slices.ContainsFunc(c.rest(), isAnswer)
	*c = cursorAtEnd(state.Conversation.Transcript)
	c.reached, c.shared = state.Leaf, shared
}

func isAnswer(entry wire.Entry) bool { return entry.Message.Role == "assistant" }

// through returns the new entries that lead to leaf. Pi may have written more since it named that leaf.
func (c *cursor) through(leaf string) []wire.Entry {
	entries := c.rest()
	count := slices.IndexFunc(entries, func(entry wire.Entry) bool { return entry.ID == leaf }) + 1
	if c.ahead = entries[count:]; count == 0 {
		return nil
	}
	own := c.branch(entries[:count], leaf)
	c.reached = leaf
	return own
}

// branch leaves out what a second Pi wrote. Pi does not lock its file, and each process extends a branch of its own.
func (c *cursor) branch(entries []wire.Entry, leaf string) (own []wire.Entry) {
	shared := false
	for _, entry := range slices.Backward(entries) {
		if entry.ID == leaf {
			own, leaf = append(own, entry), entry.ParentID
		} else {
			shared = shared || isAnswer(entry)
		}
	}
	if leaf != c.reached && leaf != "" { // an unreadable line broke the chain, so no entry is known to be foreign
		return entries
	}
	c.shared = c.shared || shared
	slices.Reverse(own)
	return own
}

// rest returns every new entry.
func (c *cursor) rest() []wire.Entry {
	var entries []wire.Entry
	entries, c.position, _ = runners.ReadTranscript[wire.Entry](c.path, c.position) // the next call tries again
	entries, c.ahead = append(c.ahead, entries...), nil
	return entries
}
