package host

import (
	"cmp"
	"fmt"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners"
	"orca-delegate/surface/process"
)

// observe records what the runner's adapter saw.
func (h *host) observe(event runners.Event) {
	activity := h.activity
	switch event := event.(type) {
	case runners.Spawned:
		agent, _ := process.Identify(event.PID) // one that is gone already gets its Exited
		h.recordLaunch(specialists.Launch{Agent: &agent})
	case runners.Reaped:
		h.recordLaunch(specialists.Launch{Agent: &process.ID{}})
	case runners.Ready:
		bound := h.d.Conversation.ID
		activity = specialists.Activity{Switched: bound != "" && event.Conversation.ID != "" && event.Conversation.ID != bound}
		if h.stopping == "" && !h.reopening {
			h.ready = &event
		}
		if h.d.Launch.Ready.IsZero() {
			h.d.Launch.Ready = receipts.Now()
			h.recordLaunch(specialists.Launch{Ready: h.d.Launch.Ready})
		}
	case runners.Busy:
		h.ready, activity.Busy = nil, true
	case runners.Blocked:
		if activity.Question != event.Question {
			activity.Question, activity.Asked = event.Question, receipts.Now()
		}
	case runners.Unsure:
		activity.Unsure, activity.Doubted = event, receipts.Now()
	case runners.Unblocked:
		activity.Question = ""
	case runners.Started, runners.Ended:
		activity.Question = ""
	case runners.Aside:
		h.persist(func() error { return h.d.RecordAside(event.Turn) })
	case runners.Exited:
		h.exited(event.Reason)
	}
	if activity != h.activity {
		h.activity = activity
		h.persist(func() error { return h.d.PublishActivity(activity) })
	}
	if running := h.running.Load(); running != nil {
		h.observeTurn(running, event)
	}
}

func (h *host) recordLaunch(facts specialists.Launch) {
	h.persist(func() error { return h.d.LaunchLog(h.launch).Append(facts) })
}

func (h *host) exited(reason string) {
	h.ready = nil
	if h.reopening && h.stopping == "" {
		h.reopening = false
		h.openSession(cmp.Or(h.d.Next(), h.d.Last()))
		return
	}
	code := "exited"
	if h.d.Launch.Ready.IsZero() {
		code = "runner_failed"
	}
	h.gone = problem.Failed(code, "%s", cmp.Or(h.stopping, reason)).Then("show", h.d.Name)
}

func (h *host) observeTurn(t *turn, event runners.Event) {
	switch event := event.(type) {
	case runners.Started:
		h.ready = nil
		if t.round == 0 {
			h.persist(func() error { return h.recordStart(t, event) })
		}
	case runners.Steered:
		h.persist(func() error { return h.amendSteer(t, event.PromptID, func(s *specialists.Steer) { s.Seen = true }) })
	case runners.Wrote:
		t.wrote = append(t.wrote, event.Path)
	case runners.Progress:
		usage := add(t.usage, event.Usage)
		_ = h.d.PublishProgress(specialists.Progress{Assignment: t.number, Text: event.Text, Tools: event.Tools, Usage: usage}) // the next one replaces it
		if t.terms.CostLimit > 0 && usage.Cost > t.terms.CostLimit {
			h.cancel(t, fmt.Sprintf("it passed its cost limit of $%g", t.terms.CostLimit))
		}
	case runners.Ended:
		h.conclude(t, event.Turn)
	}
}

// recordStart also binds the specialist to its conversation, which is not saved before its first message.
func (h *host) recordStart(t *turn, event runners.Started) error {
	effective := specialists.Settings{Model: event.Model, Effort: event.Effort}
	if settings := t.settings.Or(effective); h.d.Conversation != event.Conversation || h.d.Settings != settings {
		if err := h.d.SpecialistLog().Append(specialists.Specialist{Conversation: event.Conversation, Settings: settings}); err != nil {
			return err
		}
		h.d.Conversation, h.d.Settings = event.Conversation, settings
	}
	return h.d.AssignmentLog(t.number).Append(specialists.Assignment{Started: &specialists.Started{
		At: receipts.Now(), Conversation: event.Conversation, Turn: event.Turn, Delivery: event.Delivery, Effective: effective,
	}})
}

func add(a, b runners.Usage) runners.Usage {
	return runners.Usage{InputTokens: a.InputTokens + b.InputTokens, OutputTokens: a.OutputTokens + b.OutputTokens, Cost: a.Cost + b.Cost}
}
