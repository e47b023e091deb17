package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
)

// Far more commands than can be under way at once; a suspended Pi must not block our callers.
const outboxSize = 1024

// startPatience is how long Pi's start waits for a first prompt, which may be held or may not exist.
const startPatience = 200 * time.Millisecond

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
	open      bool   // a conversation is loaded
	starting  string // the request by which Pi's start waits for its first prompt
	running   bool
	userSpoke bool // since the last run settled
	dialogs   int
	probing   bool
	calls     map[string]context.CancelFunc

	choice    *choice
	refusal   string
	announced *runners.Ready // nil unless Ready is the last word

	transcript cursor
	turn       *turn           // our prompt, from Deliver to Ended
	givenUp    *runners.Prompt // ended as swallowed; a slow extension may yet let it through
	aside      *round          // the user's round, between an interrupted turn and our next prompt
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
	// Among the user's own sessions, a specialist's would be the one that `pi --continue` opens.
	args = append([]string{"-e", extensionPath, wire.LinkFlag, link.Address, "--session-dir", filepath.Join(launch.StateDir, "sessions")}, args...)
	if !launch.Headless { // many Pi that repaint a full screen at once stall Orca
		args = append(args, "--tui-mode", "regular")
	}
	if s.process, err = runners.Start(launch, runners.Command{Executable: executable, Args: args}, observe); err != nil {
		link.Close()
		return nil, err
	}
	go s.awaitExit(link)
	return s, nil
}

// holdStart lets the first prompt go ahead of the syntax grammars, which keep Pi busy right after its start.
func (s *session) holdStart(request string) {
	s.starting = request
	if s.choice == nil { // a later conversation
		s.letStart()
		return
	}
	time.AfterFunc(startPatience, func() { s.step(s.letStart) })
}

func (s *session) letStart() {
	if s.starting != "" {
		s.send(wire.Command{Type: wire.Reply, ID: s.starting})
		s.starting = ""
	}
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
