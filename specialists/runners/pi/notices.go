package pi

import (
	"cmp"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
)

// Pi has no event for the end of some work, such as summarizing a branch.
const probeInterval = 100 * time.Millisecond

func (s *session) handle(notice wire.Notice) {
	s.closing = s.closing || notice.Type == wire.Closed && notice.Text == wire.Quit
	if s.turn != nil && s.turn.stopped && !s.closing {
		s.endSettled(true)
	}
	if notice.State != nil {
		s.update(*notice.State)
	}
	switch notice.Type {
	case wire.Opened:
		s.open = true
		s.holdStart(notice.ID)
		s.applyChoice()
	case wire.Closed:
		s.open, s.running = false, false
	case wire.Found:
		s.onFound(notice.Models)
	case wire.Selected:
		s.onSelected(notice.Text)
	case wire.UserInput:
		s.userSpoke = true
	case wire.Running:
		s.running = true
	case wire.Settled:
		s.onSettled(notice.Aborted)
		s.running, s.userSpoke = false, false
	case wire.DialogBegan:
		s.dialogs++
		s.announced = nil
		s.observe(runners.Blocked{Question: cmp.Or(notice.Text, "Pi shows a dialog")})
	case wire.DialogEnded:
		if s.dialogs--; s.dialogs == 0 {
			s.observe(runners.Unblocked{})
		}
	case wire.Pause, wire.Guard, wire.Call:
		s.serveRequest(notice)
	case wire.Cancel:
		if cancel := s.calls[notice.ID]; cancel != nil {
			cancel()
		}
	case wire.Wrote:
		s.observe(runners.Wrote{Path: notice.Text})
	}
	if s.turn != nil {
		s.followTurn(notice)
	}
}

func (s *session) update(state wire.State) {
	if state.Conversation.ID != s.state.Conversation.ID {
		s.aside, s.givenUp = nil, nil
		if s.turn != nil && s.state.Conversation.ID != "" {
			s.end(s.turn.abandoned("the user switched Pi to another conversation"))
		}
	}
	if state.Model != s.state.Model {
		s.refusal = "" // the user chose one in the tab
	}
	s.state = state
	if s.aside != nil || s.givenUp != nil || s.turn != nil && s.turn.sent {
		s.read(s.transcript.through(state.Leaf))
	}
}

// advance sends a held prompt, or says whether Pi is free.
func (s *session) advance() {
	if !s.open || s.closing || s.choice != nil || s.dialogs > 0 {
		return
	}
	free := s.state.Idle && !s.running
	if !free && !s.running {
		s.probeSoon()
	}
	switch {
	case s.turn != nil:
		s.advanceTurn(free)
	case free:
		ready := runners.Ready{Conversation: s.state.Conversation, Model: s.state.Model, Effort: s.state.Effort, Refusal: s.refusal}
		if s.announced == nil || *s.announced != ready {
			s.announced = &ready
			s.observe(ready)
		}
	case s.announced != nil:
		s.announced = nil
		s.observe(runners.Busy{})
	}
}

func (s *session) probeSoon() {
	if s.probing {
		return
	}
	s.probing = true
	time.AfterFunc(probeInterval, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.probing = false
		s.send(wire.Command{Type: wire.Probe})
	})
}
