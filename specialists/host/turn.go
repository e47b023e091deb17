package host

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/scope"
)

// markDelay lets the prompt reach the model before Git takes a core to mark the checkout. The first tool call cuts it short.
const markDelay = time.Second

// turn is a released assignment, through all its fix rounds.
type turn struct {
	// These never change, so any goroutine may read them.
	number   int
	terms    specialists.Terms
	checkout string
	prompt   runners.Prompt
	settings specialists.Settings
	mark     func() (reports.Mark, error)
	marked   atomic.Bool
	work     context.Context // ends with the assignment, or when it is cancelled
	stopWork context.CancelFunc
	refused  sync.Map // the paths that its file tools were kept from

	wrote       []string
	usage       runners.Usage // of earlier rounds
	earlier     []string
	round       int
	fix         *fix // waits for the agent to be ready
	concluding  bool
	interrupted bool
	relayed     map[string]bool // questions that are on their way to Orca
}

func (h *host) begin(a *specialists.Assignment, prompt runners.Prompt, settings specialists.Settings) *turn {
	t := &turn{number: a.Number, terms: a.Terms, checkout: h.d.Place.Checkout, prompt: prompt, settings: settings, relayed: map[string]bool{}}
	t.work, t.stopWork = context.WithCancel(h.alive)
	t.mark = sync.OnceValues(func() (reports.Mark, error) {
		t.marked.Store(true)
		return reports.TakeMark(context.Background(), t.checkout)
	})
	delay := markDelay
	if !h.runner.Traits().LiveScope { // it does not wait for us before its tools run
		delay = 0
	}
	time.AfterFunc(delay, func() { _, _ = t.mark() })
	if limit := a.Terms.TimeLimit; limit > 0 {
		timer := time.AfterFunc(limit, func() { h.post(func() { h.cancel(t, "it passed its time limit of "+limit.String()) }) })
		context.AfterFunc(t.work, func() { timer.Stop() })
	}
	if a.Supervised() && h.d.Place.Remote == nil {
		go h.beat(t.work, h.d, a)
	}
	h.running.Store(t)
	return t
}

// beforeTool holds a tool back until the checkout is marked, so that what it changes is seen.
func (h *host) beforeTool() {
	if t := h.running.Load(); t != nil {
		_, _ = t.mark()
	}
}

// mayWrite holds an assignment to its scope. Between assignments the charter's applies.
func (h *host) mayWrite(path string) error {
	if t := h.running.Load(); t != nil {
		refusal := scope.Scope(t.terms.Write).Allows(t.checkout, path)
		if refusal != nil {
			t.refused.Store(path, true)
		}
		return refusal
	}
	s, err := h.folder.SpecialistLog().Read()
	if err != nil {
		return err
	}
	return scope.Scope(s.Charter.Write).Allows(s.Place.Checkout, path)
}

func (t *turn) refusedPaths() (paths []string) {
	for path := range t.refused.Range {
		paths = append(paths, path.(string))
	}
	slices.Sort(paths)
	return paths
}

func (h *host) cancel(t *turn, reason string) {
	h.persist(func() error {
		_, err := h.d.AssignmentLog(t.number).Update(func(a specialists.Assignment) (*specialists.Assignment, error) {
			if !a.Open() || a.Cancel != nil {
				return nil, nil
			}
			return &specialists.Assignment{Cancel: &specialists.Cancel{At: receipts.Now(), Reason: reason}}, nil
		})
		return err
	})
}

// tend acts on what others have asked of the running assignment.
func (h *host) tend(t *turn) error {
	a, err := h.d.Assignment(t.number)
	if err != nil {
		return err
	}
	if a.Cancel != nil || !h.d.Closed.IsZero() {
		t.stopWork()
	}
	switch {
	case t.concluding:
		return nil
	case t.fix != nil:
		return h.sendFix(t)
	case a.Cancel != nil && !t.interrupted:
		t.interrupted = true
		if err := h.session.Interrupt(); errors.Is(err, runners.ErrUnsupported) {
			h.stop("it can only be interrupted by ending it")
		}
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(a.Questions)) {
		if a.Supervised() && h.d.Place.Remote == nil && !t.relayed[id] {
			t.relayed[id] = true
			go h.relayQuestion(t.work, h.d, a, id)
		}
	}
	ids := slices.SortedFunc(maps.Keys(a.Steers), func(x, y string) int { return a.Steers[x].At.Compare(a.Steers[y].At) })
	if i := slices.IndexFunc(ids, func(id string) bool { return !a.Steers[id].Released }); i >= 0 && a.Started != nil {
		return h.steer(t, ids[i])
	}
	return nil
}

func (h *host) steer(t *turn, id string) error {
	text, err := os.ReadFile(h.d.TextPath(t.number, id))
	if err != nil {
		return err
	}
	if err := h.amendSteer(t, id, func(s *specialists.Steer) { s.Released = true }); err != nil {
		return err
	}
	refusal := h.session.Steer(runners.Prompt{ID: id, Brief: string(text)})
	h.persist(func() error {
		return h.amendSteer(t, id, func(s *specialists.Steer) {
			if s.Handed = refusal == nil; !s.Handed {
				s.Refusal = refusal.Error()
			}
		})
	})
	return nil
}

func (h *host) amendSteer(t *turn, id string, amend func(*specialists.Steer)) error {
	_, err := h.d.AssignmentLog(t.number).Update(func(a specialists.Assignment) (*specialists.Assignment, error) {
		steer := a.Steers[id]
		amend(&steer)
		return &specialists.Assignment{Steers: map[string]specialists.Steer{id: steer}}, nil
	})
	return err
}
