package host

import (
	"os"
	"slices"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners"
)

// configuration is what the agent was last asked to run, and for which assignment.
type configuration struct {
	number int
	wanted specialists.Settings
}

// offer releases the next brief to an idle agent, unless something must come first.
func (h *host) offer(a *specialists.Assignment) error {
	wanted, effective := a.Wanted(), specialists.Settings{Model: h.ready.Model, Effort: h.ready.Effort}
	switch asked := (configuration{a.Number, wanted}); {
	case h.activity.Switched || h.activity.Question != "":
		return nil
	case !h.runner.Traits().LiveScope && !slices.Equal(a.Terms.Write, h.openedWith):
		h.reopening = true // its access is fixed at its start
		h.closeSession()
		return nil
	case wanted != (specialists.Settings{}) && h.configured != asked:
		if err := h.session.Configure(wanted.Model, wanted.Effort); err != nil {
			_, err = h.d.Refuse(a.Number, runners.Failed, problem.From(err))
			return err
		}
		h.configured, h.ready = asked, nil
		return nil
	case h.configured == asked && (h.ready.Refusal != "" || !wanted.Admits(effective)):
		hold := specialists.Hold{Wanted: wanted, Effective: effective, Refusal: h.ready.Refusal}
		if a.Hold != nil && *a.Hold == hold {
			return nil
		}
		return h.d.AssignmentLog(a.Number).Append(specialists.Assignment{Hold: &hold})
	case a.Supervised() && a.Dispatch == "" && (h.d.Place.Remote == nil || a.Task == nil): // a remote Dispatch is made by the delivery
		return nil
	}
	return h.release(a, effective)
}

// release journals the handover before it makes it. A crash in between can lose the delivery, which recovery
// then reports; it can never double it.
func (h *host) release(a *specialists.Assignment, effective specialists.Settings) error {
	prompt, err := h.d.Prompt(a)
	if err != nil {
		_, err = h.d.Refuse(a.Number, runners.Failed, problem.Failed("journal_damaged", "cannot read the brief: %w", err))
		return err
	}
	release := &specialists.Release{At: receipts.Now(), Conversation: h.ready.Conversation, Effective: effective}
	if transcript, err := os.Stat(release.Conversation.Transcript); err == nil {
		release.Position = transcript.Size()
	}
	fenced := false
	err = receipts.InFolder(h.d.Dir, func(held receipts.Held) error {
		_, err := h.d.AssignmentLog(a.Number).UpdateHeld(held, func(now specialists.Assignment) (*specialists.Assignment, error) {
			// A release that is there already is this host's own, from a write that reported a failure: nothing was delivered.
			if fenced = !now.Open() || now.Wanted() != a.Wanted(); fenced {
				return nil, nil
			}
			return &specialists.Assignment{Release: release}, h.d.DiscardReport(held, a.Number)
		})
		return err
	})
	if err != nil || fenced {
		return err
	}
	t := h.begin(a, prompt, effective.Or(a.Wanted()).Or(h.d.Settings))
	h.deliver(t, prompt)
	return nil
}

func (h *host) deliver(t *turn, prompt runners.Prompt) {
	h.ready = nil
	if err := h.session.Deliver(prompt); err != nil {
		h.conclude(t, runners.Turn{Ending: runners.Failed, Error: err.Error()})
		h.stop("the runner could not take a prompt: " + err.Error())
	}
}
