package plugin

import (
	"context"
	"slices"
	"sync"

	"orca-delegate/specialists"
	"orca-delegate/specialists/plans"
)

// followPlan shows Progress the specialists that are at work on a run's steps, until stop returns.
// It gives up in silence, since the wait beside it reads the same journal and reports what is wrong.
func (call *Call) followPlan(ctx context.Context, id string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() {
		if call.Progress == nil {
			return
		}
		run, err := plans.Find(call.Coordinator, id) // a Run serves one goroutine
		if err != nil {
			return
		}
		_ = call.WatchRoster(ctx, call.Here, func(roster []*specialists.Dossier) (bool, error) {
			err := run.Refresh()
			working := map[string]bool{}
			for _, step := range run.Status().Steps {
				if step.State == plans.Running {
					working[step.Specialist] = true
				}
			}
			call.Progress(call.summaries(slices.DeleteFunc(slices.Clone(roster), func(d *specialists.Dossier) bool { return !working[d.Name] })))
			return true, err
		})
	})
	return func() {
		cancel()
		following.Wait()
	}
}
