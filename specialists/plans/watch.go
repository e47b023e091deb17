package plans

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"orca-delegate/receipts"
	"orca-delegate/specialists"
)

// Watch shows see the checkout's runs that are open, or have been since the call, oldest first: at once, and
// after each change. It changes no run, and lasts until ctx ends.
func Watch(ctx context.Context, c *specialists.Coordinator, see func([]Status)) error {
	if err := receipts.MakeFolder(runsDir(c)); err != nil {
		return err
	}
	watcher := receipts.Watch(runsDir(c))
	defer watcher.Close()
	shown, past := map[string]*Run{}, map[string]bool{}
	for first := true; ; first = false {
		ids, err := receipts.Names(runsDir(c))
		if err != nil {
			return err
		}
		for _, id := range ids[max(0, len(ids)-recentRuns):] {
			if shown[id] != nil || past[id] {
				continue
			}
			dir := filepath.Join(runsDir(c), id)
			watcher.Add(dir) // its origin may be yet to come
			switch r, err := load(c, id); {
			case err != nil:
				return err
			case r != nil && first && r.m.finished:
				past[id] = true
				watcher.Remove(dir)
			case r != nil:
				shown[id] = r
			}
		}
		var statuses []Status
		for _, id := range slices.Sorted(maps.Keys(shown)) {
			if err := shown[id].feed.CatchUp(); err != nil {
				return err
			}
			statuses = append(statuses, shown[id].Status())
		}
		see(statuses)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-watcher.Changed():
		}
	}
}
