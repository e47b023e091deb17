package host

import (
	"orca-delegate/specialists"
	"orca-delegate/specialists/remote"
	"orca-delegate/specialists/runners"
)

func (h *host) adapter() (runners.Runner, error) {
	if h.d.Place.Remote != nil {
		return remote.New(h.c, h.folder), nil
	}
	return h.c.RunnerOf(h.d.Specialist)
}

// resume takes up the turn of a proxy's host that was killed. A proxy's adapter journals each step of a delivery,
// so a prompt that it is given again continues where it was.
func (h *host) resume() {
	a := h.d.Running()
	if a == nil || !h.d.Place.Proxied() || h.gone != nil {
		return
	}
	h.persist(func() error {
		prompt, err := h.d.Prompt(a)
		if err == nil {
			h.deliver(h.begin(a, prompt, a.Effective().Or(a.Wanted())), prompt)
		}
		return err
	})
}

// remoteSettlement sends nothing to Orca, since the worker over there has reported for itself.
func remoteSettlement(a *specialists.Assignment, ending runners.Ending) specialists.Settlement {
	switch {
	case ending != runners.Completed:
		return specialists.Settlement{}
	case a.LastFinish() == nil:
		return specialists.Settlement{Ending: runners.Unreported, Evidence: "the remote worker ended its turn without giving a status"}
	}
	return specialists.Settlement{Evidence: "the remote worker's worker_done came home"}
}
