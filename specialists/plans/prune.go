package plans

import (
	"errors"
	"os"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/specialists"
)

// Prune deletes the runs of the caller's checkout that finished longer ago than age, and whose result has been
// delivered. With dryRun it only names them.
func Prune(c *specialists.Coordinator, age time.Duration, dryRun bool) (pruned []string, err error) {
	ids, err := receipts.Names(runsDir(c))
	for _, id := range ids {
		r, err := load(c, id)
		if err != nil {
			return pruned, err
		}
		if r == nil || !r.m.finished || !c.ErrandDelivered(id) {
			continue
		}
		if events, err := os.Stat(r.feed.Path); err != nil || receipts.Since(events.ModTime()) < age {
			continue
		}
		if pruned = append(pruned, "plan "+r.m.Name+" ("+id+")"); dryRun {
			continue
		}
		// Without its origin there is no run, so a crash here leaves none that would begin again.
		if err := receipts.Unmark(originLog(c, id).Path); err != nil {
			return pruned, err
		}
		if err := errors.Join(os.RemoveAll(r.dir), c.ForgetErrand(id)); err != nil {
			return pruned, err
		}
	}
	return pruned, err
}
