package specialists

import (
	"context"
	"slices"
	"time"

	"orca-delegate/receipts"
)

// WatchRoster shows see the specialists that keep selects: at once, after each change, and every second while
// one has open work. It ends when see returns false or an error. While nothing is open it uses no CPU.
func (c *Coordinator) WatchRoster(ctx context.Context, keep func(*Dossier) bool, see func([]*Dossier) (goOn bool, err error)) error {
	watched := watchedRoster{c: c, watcher: receipts.Watch()}
	defer watched.watcher.Close()
	for _, dir := range []string{c.Journal.Path(rosterFolder), c.Journal.Path(errandFolder), c.mailbox().unreadDir()} {
		if err := receipts.MakeFolder(dir); err != nil {
			return err
		}
		watched.watcher.Add(dir)
	}
	for {
		roster, err := watched.read()
		if err != nil {
			return err
		}
		roster = slices.DeleteFunc(roster, func(d *Dossier) bool { return !keep(d) })
		patience := 24 * time.Hour
		if slices.ContainsFunc(roster, (*Dossier).active) || c.errandsDriven() {
			patience = time.Second
		}
		if goOn, err := see(roster); !goOn || err != nil {
			return err
		}
		if err := watched.watcher.Wait(ctx, patience); err != nil {
			return err
		}
	}
}

func (d *Dossier) active() bool {
	return slices.ContainsFunc(d.Current, func(a *Assignment) bool { return a.Open() || a.NeedsDrive() })
}

// watchedRoster reads again only the specialists that changed or have something due, so idle ones cost nothing.
type watchedRoster struct {
	c       *Coordinator
	watcher *receipts.Watcher
	known   map[string]*Dossier // nil for one that is not yet recorded
}

func (w *watchedRoster) read() (roster []*Dossier, err error) {
	ids, err := receipts.Names(w.c.Journal.Path(rosterFolder))
	if err != nil {
		return nil, err
	}
	now := make(map[string]*Dossier, len(ids))
	for _, id := range ids {
		// Every folder is watched, since a follow-up or an adoption can make any specialist one to keep.
		dir := FolderOf(w.c.Journal, id).Dir
		d, watched := w.known[id]
		if !watched {
			w.watcher.Add(dir)
		}
		if w.watcher.Stirred(dir) || d == nil || len(d.Current) > 1 || !d.Last().over() || d.hostDied {
			if d, err = w.c.load(id); err != nil {
				return nil, err
			}
		}
		if now[id] = d; d != nil {
			roster = append(roster, d)
		}
	}
	for id := range w.known {
		if _, stays := now[id]; !stays {
			w.watcher.Remove(FolderOf(w.c.Journal, id).Dir)
		}
	}
	w.known = now
	return roster, nil
}
