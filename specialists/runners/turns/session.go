package turns

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"

	"orca-delegate/specialists/runners"
)

var errOver = errors.New("the agent's session is over")

// Session is a runners.Session for an Agent.
type Session struct {
	runner runners.Runner
	agent  Agent
	hooks  *runners.Link
	wake   chan struct{}

	mu        sync.Mutex
	book      Book
	process   *runners.Process
	replacing bool      // the process was told to end, and the session goes on
	outdated  bool      // the process has another model or effort than the launch
	awaited   time.Time // since when a sign of life is due; zero when none is
	closing   bool
	over      bool
}

// Open checks a launch and begins its session. build gets the session, for an Agent that needs Do.
func Open(runner runners.Runner, launch runners.Launch, observe func(runners.Event), build func(*Session) Agent) (runners.Session, error) {
	if err := runner.Check(launch); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(PromptFolder(launch), 0o700); err != nil {
		return nil, err
	}
	withheld, err := leftInQueue(launch)
	if err != nil {
		return nil, err
	}
	s := &Session{runner: runner, wake: make(chan struct{}, 1)}
	s.book = Book{Launch: launch, Conversation: launch.Resume, position: size(launch.Resume.Transcript), withheld: withheld, observe: observe}
	s.agent = build(s)
	if err := s.Do(s.begin); err != nil {
		s.release()
		return nil, err
	}
	go s.follow()
	return s, nil
}

func (s *Session) begin(b *Book) (err error) {
	if recorder, ok := s.agent.(Recorder); ok {
		s.hooks, err = runners.ListenForHooks(func(call json.RawMessage) (reply any) {
			_ = s.Do(func(b *Book) error { // a hook that outlives the session gets no answer
				reply = recorder.Hook(b, call)
				return nil
			})
			return reply
		})
		if err != nil {
			return err
		}
		b.HookAddress = s.hooks.Address
	}
	if s.controller() != nil {
		return s.start(nil)
	}
	b.announce()
	return nil
}

// Do runs an action on an up-to-date Book, while nothing else uses it.
func (s *Session) Do(action func(*Book) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.over {
		return errOver
	}
	s.catchUp()
	err := action(&s.book)
	s.advance()
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return err
}

func (s *Session) catchUp() {
	if recorder, ok := s.agent.(Recorder); ok {
		s.book.catchUp(recorder)
	}
}

func (s *Session) controller() Controller {
	if controller, ok := s.agent.(Controller); ok && !s.book.Launch.Headless {
		return controller
	}
	return nil
}

// Deliver implements runners.Session. A prompt that cannot be handed over ends as Failed.
func (s *Session) Deliver(prompt runners.Prompt) error {
	return s.Do(func(b *Book) error {
		if b.open != nil {
			return errors.New("the agent already has a prompt")
		}
		b.open = newTurn(newMessage(b.Launch, prompt))
		return nil
	})
}

// advance hands over a held prompt once the agent can take it.
func (s *Session) advance() {
	b := &s.book
	if b.open == nil || b.open.stage != held || b.busy || b.question != "" || s.replacing || s.closing {
		return
	}
	var err error
	switch {
	case s.process == nil:
		err = s.start(b.open.message)
	case s.outdated:
		s.replace()
	default:
		if err = b.open.message.markQueued(); err != nil {
			break
		}
		if err = s.agent.Send(b, b.open.message); errors.Is(err, runners.ErrUnsupported) {
			s.replace()
			return
		} else if err == nil {
			b.open.stage, s.awaited = sent, time.Now()
		}
	}
	if err != nil && !errors.Is(err, ErrNotYet) {
		b.Fail(err.Error())
		b.end("")
		b.announce()
	}
}

// Steer implements runners.Session.
func (s *Session) Steer(prompt runners.Prompt) error {
	return s.Do(func(b *Book) error {
		steerer, ok := s.agent.(Steerer)
		if !ok || b.Launch.Headless {
			return runners.ErrUnsupported
		}
		if !b.Running() {
			return errors.New("no turn is running")
		}
		message := newMessage(b.Launch, prompt)
		err := steerer.Steer(b, message)
		if err == nil {
			b.open.steers = append(b.open.steers, message)
		}
		return err
	})
}

// Interrupt implements runners.Session. Short of keys, only a Controller can stop a turn and keep its process.
func (s *Session) Interrupt() error {
	return s.Do(func(b *Book) error {
		if b.open == nil {
			return nil
		}
		b.open.cancelled = true
		switch {
		case b.open.stage == held, b.open.stage == sent && !b.open.launched:
			b.withheld = append(b.withheld, b.open.message.ID)
			b.end("")
			b.announce()
		case s.controller() != nil:
			s.controller().Abort(b)
		case !s.replacing:
			s.replace()
		}
		return nil
	})
}

// Configure implements runners.Session. Except under a Controller, the next prompt gets a new process.
func (s *Session) Configure(model, effort string) error {
	return s.Do(func(b *Book) error {
		launch := b.Launch
		launch.Model, launch.Effort = cmp.Or(model, launch.Model), cmp.Or(effort, launch.Effort)
		if err := s.runner.Check(launch); err != nil {
			return err
		}
		changed := launch.Model != b.Launch.Model || launch.Effort != b.Launch.Effort
		b.Launch = launch
		if controller := s.controller(); controller != nil {
			controller.Choose(b)
		} else if changed {
			s.outdated, b.Model, b.Effort = true, "", ""
		}
		b.announce()
		return nil
	})
}

// Close implements runners.Session.
func (s *Session) Close() error {
	var process *runners.Process
	_ = s.Do(func(*Book) error { // one that is over is closed already
		if s.closing, process = true, s.process; process == nil {
			s.finish("closed")
		}
		return nil
	})
	if process != nil {
		process.Stop()
	}
	return nil
}
