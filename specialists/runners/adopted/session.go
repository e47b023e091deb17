package adopted

import (
	"context"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/specialists/runners"
)

const lookInterval = 250 * time.Millisecond

// session's last two fields belong to the goroutine in run.
type session struct {
	runner
	launch     runners.Launch
	observe    func(runners.Event)
	prompts    chan runners.Prompt
	interrupts chan struct{}
	stop       context.CancelFunc

	turn *turn
	said runners.Event // the state that was last reported
}

func (s *session) Deliver(prompt runners.Prompt) error {
	s.prompts <- prompt
	return nil
}

func (s *session) Interrupt() error {
	s.interrupts <- struct{}{}
	return nil
}

func (s *session) Close() error {
	s.stop()
	return nil
}

func (*session) Steer(runners.Prompt) error     { return runners.ErrUnsupported }
func (*session) Configure(string, string) error { return runners.ErrUnsupported }

func (s *session) run(ctx context.Context) {
	reason := "it is no longer followed; its tab stays open"
	defer func() {
		if s.turn != nil {
			s.end(runners.AgentExited, reason)
		}
		s.observe(runners.Exited{Reason: reason})
	}()
	for {
		select {
		case <-ctx.Done():
			return
		case prompt := <-s.prompts:
			s.take(prompt)
		case <-s.interrupts:
			s.interrupt(ctx)
		case <-time.After(lookInterval):
		}
		v, err := s.look(ctx)
		switch {
		case err != nil:
			s.say(runners.Unsure{Code: runners.OutOfSight, Reason: "Orca does not show its tab (" + err.Error() + ")"})
		case s.turn != nil:
			s.follow(ctx, v)
		case !v.left:
			s.sayState(v)
		}
		if err == nil && v.left {
			reason = s.tab.Program + " is no longer in front in its tab"
			return
		}
	}
}

func (s *session) sayState(v view) {
	switch {
	case v.obstacle() != "":
		s.say(runners.Blocked{Question: v.obstacle()})
	case v.state == orcaclient.AgentWorking:
		s.say(runners.Busy{})
	default:
		s.say(runners.Ready{})
	}
}

// say reports a state when it changes, after withdrawing the one before.
func (s *session) say(state runners.Event) {
	if state == s.said {
		return
	}
	switch s.said.(type) {
	case runners.Blocked:
		s.observe(runners.Unblocked{})
	case runners.Unsure:
		s.observe(runners.Unsure{})
	}
	if s.said = state; state != nil {
		s.observe(state)
	}
}

// interrupt presses Escape only for a turn that is seen at work on our prompt.
func (s *session) interrupt(ctx context.Context) {
	if len(s.prompts) > 0 {
		s.take(<-s.prompts)
	}
	if s.turn == nil {
		return
	}
	if v, err := s.look(ctx); err == nil && v.inFront && s.turn.Started && v.state == orcaclient.AgentWorking {
		_, _ = v.orca.Send(ctx, orcaclient.SendRequest{Terminal: v.handle, Text: "\x1b"}) // the next prompt waits for an idle agent anyway
	}
	s.end(runners.Cancelled, "")
}
