package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
)

const (
	// Pi has no event for the end of some work, such as summarizing a branch.
	probeInterval = 100 * time.Millisecond
	// Far more commands than can be under way at once; a suspended Pi must not block our callers.
	outboxSize = 1024
)

var errExited = errors.New("the Pi process has ended")

// session is one Pi process. The mutex guards every field below it.
type session struct {
	launch  runners.Launch
	observe func(runners.Event)
	process *runners.Process
	outbox  chan wire.Command
	drained chan struct{} // closed once the extension's last notice is handled

	mutex   sync.Mutex
	linked  bool
	exited  bool
	closing bool

	state     wire.State
	open      bool // a conversation is loaded
	running   bool
	userSpoke bool // since the last run settled
	dialogs   int
	probing   bool
	calls     map[string]context.CancelFunc

	choice    *choice
	refusal   string
	announced *runners.Ready // nil unless Ready is the last word

	transcript cursor
	turn       *turn  // our prompt, from Deliver to Ended
	aside      *round // the user's round, between an interrupted turn and our next prompt
}

func (runner) Open(launch runners.Launch, observe func(runners.Event)) (runners.Session, error) {
	args, err := arguments(launch)
	if err := cmp.Or(checkEffort(launch.Effort), err); err != nil {
		return nil, err
	}
	extensionPath, err := installExtension(cmp.Or(launch.CacheDir, launch.StateDir))
	if err != nil {
		return nil, fmt.Errorf("write the extension for Pi: %w", err)
	}
	launch.Env = withoutParent(launch.Env)
	s := &session{
		launch:  launch,
		observe: observe,
		outbox:  make(chan wire.Command, outboxSize),
		drained: make(chan struct{}),
		calls:   map[string]context.CancelFunc{},
		choice:  &choice{launch.Model, launch.Effort},
	}
	s.send(wire.Command{Type: wire.Setup, Text: launch.Instructions, Tools: launch.Tools})
	link, err := runners.Listen(s.serve)
	if err != nil {
		return nil, err
	}

	s.mutex.Lock() // Spawned comes before any notice
	defer s.mutex.Unlock()
	args = append([]string{"-e", extensionPath, wire.LinkFlag, link.Address}, args...)
	if s.process, err = runners.Start(launch, runners.Command{Executable: executable, Args: args}, observe); err != nil {
		link.Close()
		return nil, err
	}
	go s.awaitExit(link)
	return s, nil
}

// serve handles the extension's connection. There is only ever one.
func (s *session) serve(peer *runners.Peer) {
	s.mutex.Lock()
	taken := s.linked || s.exited
	s.linked = true
	s.mutex.Unlock()
	if taken {
		return
	}
	defer close(s.drained)
	go func() {
		for command := range s.outbox {
			_ = peer.Send(command) // a broken link means that Pi is ending
		}
	}()
	for {
		var notice wire.Notice
		if peer.Receive(&notice) != nil {
			return
		}
		s.step(func() { s.handle(notice) })
	}
}

func (s *session) awaitExit(link *runners.Link) {
	reason := s.process.Wait().Reason
	link.Close()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.linked {
		s.mutex.Unlock()
		<-s.drained
		s.mutex.Lock()
	}
	s.exited = true
	close(s.outbox)
	for _, cancel := range s.calls {
		cancel()
	}
	if s.turn != nil {
		s.endByExit(reason)
	}
	s.observe(runners.Exited{Reason: reason})
}

func (s *session) Close() error {
	s.step(func() { s.closing = true })
	s.process.Stop()
	return nil
}

// command changes the session under its lock, and then does whatever has become possible.
func (s *session) command(change func() error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.exited {
		return errExited
	}
	defer s.advance()
	return change()
}

// step is command for a change that cannot fail, and that is moot once Pi has ended.
func (s *session) step(change func()) {
	_ = s.command(func() error {
		change()
		return nil
	})
}

func (s *session) send(command wire.Command) {
	if !s.exited {
		s.outbox <- command
	}
}

func (s *session) handle(notice wire.Notice) {
	if notice.State != nil {
		s.update(*notice.State)
	}
	switch notice.Type {
	case wire.Opened:
		s.open = true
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
	case wire.Guard, wire.Call:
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
		s.aside = nil
		if s.turn != nil && s.state.Conversation.ID != "" {
			s.end(s.turn.abandoned("the user switched Pi to another conversation"))
		}
	}
	if state.Model != s.state.Model {
		s.refusal = "" // the user chose one in the tab
	}
	s.state = state
	if s.aside != nil || s.turn != nil && s.turn.sent {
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
