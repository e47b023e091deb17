package specialists

import (
	"errors"
	"os"
	"slices"
	"time"

	"orca-delegate/receipts"
)

// Prune deletes the specialists, of any checkout, that have exited, whose last ending is older than age and
// whose endings have all been delivered. Their reports go with them. With dryRun it only names them.
func (c *Coordinator) Prune(age time.Duration, dryRun bool) ([]*Dossier, error) {
	history, err := c.History()
	prunable := func(d *Dossier) bool {
		return d.Launch.Exit != nil && !d.HostLease().Taken() && !slices.ContainsFunc(d.Current, func(a *Assignment) bool {
			return a.Open() || a.NeedsDrive() || receipts.Since(a.Settled.At) < age || !a.told(toldEnding) && !a.void()
		})
	}
	if history = slices.DeleteFunc(history, func(d *Dossier) bool { return !prunable(d) }); err != nil || dryRun {
		return history, err
	}
	var pruned []*Dossier
	for _, d := range history {
		removed, err := c.remove(d, prunable)
		if err != nil {
			return pruned, err
		}
		if removed {
			pruned = append(pruned, d)
		}
	}
	return pruned, os.RemoveAll(c.Journal.Path("trash"))
}

// remove takes a specialist out of the journal in one rename, so that no reader sees half of it.
func (c *Coordinator) remove(d *Dossier, stillPrunable func(*Dossier) bool) (bool, error) {
	unlock, err := c.Journal.Lock()
	if err != nil {
		return false, err
	}
	defer unlock()
	if now, err := d.Read(); err != nil || !stillPrunable(now) {
		return false, err
	}
	pointers := []receipts.Pointer{c.namePointer(d.Owner.ID(), d.Name), c.namePointer(d.Owner.Checkout, d.Name)}
	for number := 1; number <= d.Last().Number; number++ {
		a, err := d.Assignment(number)
		if err != nil {
			return false, err
		}
		pointers = append(pointers, c.Journal.Pointer("key", d.Owner.Checkout, a.Key), c.DispatchPointer(a.Dispatch))
	}
	if err := receipts.MakeFolder(c.Journal.Path("trash")); err != nil {
		return false, err
	}
	if err := os.Rename(d.Dir, c.Journal.Path("trash", d.ID)); err != nil {
		return false, err
	}
	err = receipts.Unmark(c.Journal.Path(rosterFolder, d.ID))
	for _, pointer := range pointers {
		if target, _, readErr := c.Resolve(pointer); target == nil && readErr == nil {
			err = errors.Join(err, pointer.Remove())
		}
	}
	return true, err
}
