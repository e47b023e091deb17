package pi

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
)

const (
	progressInterval = 250 * time.Millisecond
	progressTextSize = 4 << 10
	notRecorded      = "Pi did not record the prompt, and it was not sent again; another Pi extension may have taken it, or its disk may be full"
)

// Pi says nothing when an extension swallows a prompt: it just stays idle. Tests shorten this.
var swallowPatience = 20 * time.Second

var errNoTurn = errors.New("no turn is running")

// turn is one delivered prompt: held, then sent, then started.
type turn struct {
	round
	prompt      runners.Prompt
	corrections []runners.Prompt // not yet sent

	sent, started       bool
	cancelled, aborting bool
	stopped             bool        // Pi has settled after an abort
	swallowed           *time.Timer // runs while Pi is free although it has the prompt

	unsaved     bool   // an assistant's message has begun, and is not yet recorded
	partial     []byte // its text so far
	tools       map[string]string
	progressDue bool
}

func (s *session) Deliver(prompt runners.Prompt) error {
	return s.command(func() error {
		if s.turn != nil {
			return errors.New("the last prompt has not ended")
		}
		s.turn, s.announced, s.refusal = &turn{prompt: prompt, tools: map[string]string{}}, nil, ""
		return nil
	})
}

func (s *session) Steer(correction runners.Prompt) error {
	if s.launch.Headless {
		return runners.ErrUnsupported
	}
	return s.command(func() error {
		if s.turn == nil {
			return errNoTurn
		}
		s.turn.corrections = append(s.turn.corrections, correction)
		return nil
	})
}

func (s *session) Interrupt() error {
	return s.command(func() error {
		if s.turn != nil { // otherwise it has just ended
			s.turn.cancelled = true
			s.dropIfCancelled()
		}
		return nil
	})
}

// dropIfCancelled ends a cancelled prompt that Pi has not got.
func (s *session) dropIfCancelled() {
	if s.turn.cancelled && !s.turn.sent {
		s.end(runners.Turn{})
	}
}

func (s *session) advanceTurn(free bool) {
	t := s.turn
	switch {
	case t.stopped:
	case free && !t.sent:
		t.sent, s.aside, s.givenUp = true, nil, nil
		s.transcript.skipTo(s.state)
		s.letStart()
		s.send(wire.Command{Type: wire.Prompt, ID: s.state.Conversation.ID, Text: t.prompt.Text()})
		s.expectStart(t)
	case free && t.swallowed == nil:
		s.expectStart(t)
	case t.started && t.cancelled && !t.aborting:
		t.aborting = true
		s.send(wire.Command{Type: wire.Abort})
	case t.started && !t.cancelled:
		for _, correction := range t.corrections {
			s.send(wire.Command{Type: wire.Steer, ID: correction.ID, Text: correction.Text()})
		}
		t.corrections = nil
	}
}

func (s *session) expectStart(t *turn) {
	var timer *time.Timer
	timer = time.AfterFunc(swallowPatience, func() {
		s.step(func() {
			if s.turn == t && t.swallowed == timer {
				s.givenUp = &t.prompt
				s.end(t.abandoned(notRecorded))
			}
		})
	})
	t.swallowed = timer
}

func (t *turn) stopExpecting() {
	if t.swallowed != nil {
		t.swallowed.Stop()
		t.swallowed = nil
	}
}

// followTurn takes the notices that matter only to our own prompt.
func (s *session) followTurn(notice wire.Notice) {
	t := s.turn
	if s.running || s.dialogs > 0 || !s.state.Idle || notice.Type == wire.Held {
		t.stopExpecting()
	}
	switch {
	case notice.Type == wire.Held:
		t.sent = false
		s.dropIfCancelled()
		return
	case !t.started:
		return
	case notice.Type == wire.Answering:
		t.unsaved = true
		return
	case notice.Type == wire.Delta:
		t.partial = append(t.partial, notice.Text...)
	case notice.Type == wire.ToolBegan:
		t.tools[notice.ID] = notice.Name
	case notice.Type == wire.ToolEnded:
		delete(t.tools, notice.ID)
	default:
		return
	}
	if !t.progressDue {
		t.progressDue = true
		time.AfterFunc(progressInterval, func() { s.step(func() { s.reportProgress(t) }) })
	}
}

func (s *session) reportProgress(t *turn) {
	if s.turn != t {
		return
	}
	t.progressDue = false
	text := t.turn.Text
	if len(t.partial) > 0 {
		text = string(t.partial)
	}
	s.observe(runners.Progress{
		Text:  strings.ToValidUTF8(text[max(0, len(text)-progressTextSize):], ""),
		Tools: slices.Sorted(maps.Values(t.tools)),
		Usage: t.turn.Usage,
	})
}

// read takes new entries of the session file.
func (s *session) read(entries []wire.Entry) {
	for _, entry := range entries {
		switch t := s.turn; {
		case s.aside != nil:
			s.addToRound(s.aside, entry)
		case s.givenUp != nil:
			if records(entry, *s.givenUp) { // its owner was told that it failed, so it must not run
				s.send(wire.Command{Type: wire.Abort})
			}
		case t.started:
			s.addToRound(&t.round, entry)
			if entry.Message.Role == "assistant" {
				t.unsaved, t.partial = false, nil
			} else if entry.CustomType == wire.Correction {
				s.observe(runners.Steered{PromptID: entry.Details.PromptID})
			}
		// A message with other text that no person submitted is ours, rewritten by an extension.
		case records(entry, t.prompt) || entry.Message.Role == "user" && !s.userSpoke:
			t.started, t.turn.ID = true, entry.ID
			s.observe(runners.Started{
				Conversation: s.state.Conversation,
				Turn:         entry.ID,
				Delivery:     runners.Compare(t.prompt.Text(), string(entry.Message.Content)),
				Model:        s.state.Model,
				Effort:       s.state.Effort,
			})
		}
	}
}

func (s *session) addToRound(r *round, entry wire.Entry) {
	if entry.Message.Role == "assistant" {
		r.addAssistant(entry.Message)
	} else if entry.Message.Role == "user" && s.userSpoke {
		r.addUser(entry.Message)
	}
}

func (s *session) onSettled(aborted bool) {
	switch t := s.turn; {
	case s.closing: // the exit gives the ending
	case s.aside != nil:
		if s.aside.interjected {
			s.observe(runners.Aside{Turn: s.aside.settled(aborted)})
		}
		s.aside = &round{}
	case t != nil && t.sent && aborted:
		// Quitting aborts just as Escape does. The next notice tells them apart.
		t.stopped = true
		s.send(wire.Command{Type: wire.Probe})
	case t != nil && t.started:
		s.endSettled(false)
	case t == nil || !t.sent: // the user's round, which must not pass for another process's
		s.transcript = cursorAtEnd(s.state.Conversation.Transcript)
	}
}

func (s *session) endSettled(aborted bool) {
	// Pi also settles when it cannot write, and the file then stops short of the answer.
	if !aborted && s.turn.unsaved {
		s.end(s.turn.abandoned("Pi could not save the end of the turn, so only what it streamed is known; its disk may be full"))
		return
	}
	result := s.turn.settled(aborted)
	if result.Ending == runners.UserInterrupted && !s.turn.cancelled {
		s.aside = &round{}
	}
	s.end(result)
}

// abandoned is the ending of a turn that will never settle.
func (t *turn) abandoned(reason string) runners.Turn {
	if len(t.partial) > 0 {
		t.setText(string(t.partial))
	}
	result := t.turn
	result.Ending, result.Error = runners.Failed, reason
	return result
}

func (s *session) endByExit(reason string) {
	if s.turn.sent {
		s.read(s.transcript.rest())
	}
	result := s.turn.abandoned(reason)
	result.Ending = runners.AgentExited
	s.end(result)
}

func (s *session) end(result runners.Turn) {
	if s.turn.cancelled {
		result.Ending, result.Error = runners.Cancelled, ""
	}
	result.Shared = s.turn.started && s.transcript.shared
	s.turn.stopExpecting()
	s.turn = nil
	s.observe(runners.Ended{Turn: result})
}
