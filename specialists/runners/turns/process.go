package turns

import (
	"cmp"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"orca-delegate/specialists/runners"
)

func (s *Session) start(message *Message) error {
	b := &s.book
	b.busy, b.starting = message == nil, message == nil // until the Agent says that it is Up
	command, err := s.agent.Command(b, message)
	restore := saveTerminal(b.Launch)
	var process *runners.Process
	if err == nil {
		process, err = runners.Start(b.Launch, command, b.observe)
	}
	if err != nil {
		b.busy, b.starting = false, false
		return err
	}
	s.process, s.outdated, s.awaited = process, false, time.Now()
	if message != nil {
		b.open.stage, b.open.launched = sent, true
	}
	go func() {
		exit := process.Wait()
		restore()
		_ = s.Do(func(*Book) error { s.reap(exit); return nil }) // the session cannot be over before this
	}()
	return nil
}

// saveTerminal returns a function that puts the tab's modes back, which a killed agent leaves raw.
func saveTerminal(launch runners.Launch) (restore func()) {
	descriptor := int(cmp.Or(launch.Terminal, os.Stdin).Fd())
	state, err := term.GetState(descriptor)
	if err != nil || launch.Headless {
		return func() {}
	}
	return func() { _ = term.Restore(descriptor, state) }
}

func (s *Session) replace() {
	s.replacing = true
	go s.process.Stop()
}

func (s *Session) reap(exit runners.Exit) {
	b := &s.book
	if finisher, ok := s.agent.(Finisher); ok {
		finisher.Finish(b, exit)
	}
	if b.Launch.Headless && exit.Code == 0 && b.Awaited() && !b.Concluded() {
		b.Fail("it ended with no record of the prompt. Either one of its hooks refused the prompt, or ours are turned off and it ran unseen")
	}
	// A headless process ends with each turn; only one that dies without concluding it takes the session along.
	concluded := b.Launch.Headless && b.Concluded()
	goesOn := (s.replacing || concluded) && !s.closing
	s.process, s.replacing = nil, false
	b.busy, b.starting, b.question = false, false, ""
	if !goesOn {
		s.finish(exit.Reason)
		return
	}
	b.observe(runners.Reaped{})
	if b.open != nil && b.open.stage == held {
		return
	}
	if b.open != nil {
		b.end(exit.Reason)
	}
	if _, records := s.agent.(Recorder); records && size(b.Conversation.Transcript) == 0 {
		b.Conversation = runners.Conversation{} // nothing was saved that could be resumed
	}
	if !b.Launch.Headless && b.Conversation.ID != "" {
		_ = s.start(nil) // only so that the person finds the conversation there; the next prompt tries again
	}
	b.announce()
}

func (s *Session) finish(reason string) {
	if s.book.open != nil {
		s.book.end(reason)
	}
	s.over = true
	s.release()
	s.book.observe(runners.Exited{Reason: reason})
}

func (s *Session) release() {
	if s.hooks != nil {
		s.hooks.Close()
	}
	if closer, ok := s.agent.(io.Closer); ok {
		_ = closer.Close()
	}
}
