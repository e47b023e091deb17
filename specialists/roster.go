package specialists

import (
	"crypto/rand"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/surface"
)

// The roster is the set of specialists that everyday calls read, so that they do not slow down as history grows.
const (
	rosterFolder = "roster"
	keptFinished = 20                 // finished specialists that stay on it
	keptUnread   = 7 * 24 * time.Hour // how long one stays whose handoff nobody has read
)

// timeDigits is the length of the time in an id, from 1973 until 2059.
const timeDigits = 8

// newID sorts by age, and ends with a tag by which the roster is searched for a name without opening a file.
// A name means its newest specialist, so the order holds even when the clock is set back.
func (c *Coordinator) newID(name string) string {
	born := receipts.Now().UnixMilli()
	if ids, _ := receipts.Names(c.Journal.Path(rosterFolder)); len(ids) > 0 { // the next read of the roster reports an error
		newest := ids[len(ids)-1]
		previous, _ := strconv.ParseInt(newest[:min(len(newest), timeDigits)], 36, 64)
		born = max(born, previous+1)
	}
	return strconv.FormatInt(born, 36) + strings.ToLower(rand.Text()[:5]) + nameTag(name)
}

func nameTag(name string) string { return "-" + receipts.Hash(strings.ToLower(name))[:4] }

// Roster returns the specialists of every owner that are at work or recent, oldest first.
func (c *Coordinator) Roster() ([]*Dossier, error) { return c.loadAll(rosterFolder, "") }

// History returns every specialist in the journal, oldest first.
func (c *Coordinator) History() ([]*Dossier, error) { return c.loadAll("specialists", "") }

func (c *Coordinator) loadAll(folder, tag string) ([]*Dossier, error) {
	ids, err := receipts.Names(c.Journal.Path(folder))
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasSuffix(id, tag) })
	dossiers := make([]*Dossier, len(ids))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, id := range ids {
		group.Go(func() (err error) {
			dossiers[i], err = c.load(id)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(dossiers, func(d *Dossier) bool { return d == nil }), nil
}

// load returns nil for an id that names nobody.
func (c *Coordinator) load(id string) (*Dossier, error) {
	if id == "" || strings.ContainsAny(id, `/\.`) {
		return nil, nil
	}
	d, err := FolderOf(c.Journal, id).Load()
	if errors.Is(err, errUnrecorded) {
		return nil, nil
	}
	return d, err
}

// named returns the roster's specialists with this name in any letter case, newest first.
func (c *Coordinator) named(name string) ([]*Dossier, error) {
	found, err := c.loadAll(rosterFolder, nameTag(name))
	slices.Reverse(found)
	return slices.DeleteFunc(found, func(d *Dossier) bool { return !strings.EqualFold(d.Name, name) }), err
}

// own returns the caller's newest specialist with this name, or nil.
func (c *Coordinator) own(name string) (*Dossier, error) {
	found, err := c.named(name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(found, c.owns); i >= 0 {
		return found[i], nil
	}
	d, err := c.retired(c.Owner().ID(), name)
	if d == nil || !c.owns(d) {
		return nil, err
	}
	return d, nil
}

func (c *Coordinator) namePointer(holder, name string) receipts.Pointer {
	return c.Journal.Pointer("name", holder, strings.ToLower(name))
}

func (c *Coordinator) retired(holder, name string) (*Dossier, error) {
	id, err := c.namePointer(holder, name).Get()
	if err != nil {
		return nil, err
	}
	return c.load(id)
}

// Here reports whether a specialist is the caller's, or belongs to the caller's checkout.
func (c *Coordinator) Here(d *Dossier) bool {
	return d.Owner.Checkout == c.Checkout || d.Place.Checkout == c.Checkout || c.owns(d)
}

// Find returns the specialist that a name or id means: the caller's own, else the only one in this checkout.
func (c *Coordinator) Find(name string) (*Dossier, error) {
	if d, err := c.own(name); d != nil || err != nil {
		return d, err
	}
	others, err := c.named(name)
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(d *Dossier) bool { return !c.Here(d) })
	if present := slices.DeleteFunc(slices.Clone(others), func(d *Dossier) bool { return d.State() == Exited }); len(present) > 1 {
		ids := make([]string, len(present))
		for i, d := range present {
			ids[i] = d.ID
		}
		return nil, problem.Ask(problem.Coordinator, "name_ambiguous",
			"other coordinators have %d specialists named %q here; give one's id instead: %s", len(ids), name, strings.Join(ids, ", ")).Then("list")
	} else if len(others) > 0 {
		return append(present, others...)[0], nil
	}
	if d, err := c.retired(c.Checkout, name); d != nil || err != nil {
		return d, err
	}
	if d, err := c.load(name); d != nil || err != nil {
		return d, err
	}
	return nil, problem.Input("specialist_unknown", "no specialist %q%s", name, problem.Suggest(name, c.Names())).Then("list")
}

// FindOwn is Find for a call that changes something, which only the owner may.
func (c *Coordinator) FindOwn(name string) (*Dossier, error) {
	d, err := c.Find(name)
	if err == nil && !c.owns(d) {
		return nil, problem.Ask(problem.Coordinator, "not_owner",
			"%s belongs to another coordinator (%s). If that was you before your context was lost, adopt it; otherwise start your own",
			d.Name, d.Owner.ID()).Then("adopt", name)
	}
	return d, err
}

// findOwnOrByPerson is FindOwn, except that the user may act on any specialist here.
func (c *Coordinator) findOwnOrByPerson(name string) (*Dossier, error) {
	if surface.ByPerson(c.Caller) {
		return c.Find(name)
	}
	return c.FindOwn(name)
}

// Names lists the specialists here, for suggestions and completions.
func (c *Coordinator) Names() (names []string) {
	roster, _ := c.Roster() // without it there is just no suggestion
	for _, d := range roster {
		if c.Here(d) && !slices.Contains(names, d.Name) {
			names = append(names, d.Name)
		}
	}
	return names
}

// finished reports whether the specialist has no process, and nothing is owed to its owner or to Orca.
func (d *Dossier) finished() bool {
	return d.Launch.Exit != nil && !slices.ContainsFunc(d.Current, func(a *Assignment) bool {
		return !a.over() && (a.Terms.Endpoint == Notify || a.NeedsDrive() || receipts.Since(a.Recorded) < keptUnread)
	})
}

// Retire takes all but the newest finished specialists off the roster. They are still found by name and by id.
func (c *Coordinator) Retire() error {
	if ids, err := receipts.Names(c.Journal.Path(rosterFolder)); err != nil || len(ids) <= keptFinished {
		return err
	}
	unlock, err := c.Journal.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	roster, err := c.Roster()
	if err != nil {
		return err
	}
	// Under this lock no request is half recorded, so a mark with no assignment is from a call that died.
	ids, err := receipts.Names(c.Journal.Path(rosterFolder))
	for _, id := range ids {
		if !slices.ContainsFunc(roster, func(d *Dossier) bool { return d.ID == id }) {
			err = errors.Join(err, receipts.Unmark(c.Journal.Path(rosterFolder, id)))
		}
	}
	finished := slices.DeleteFunc(roster, func(d *Dossier) bool { return !d.finished() })
	for _, d := range finished[:max(0, len(finished)-keptFinished)] {
		err = errors.Join(c.namePointer(d.Owner.ID(), d.Name).Set(d.ID), c.namePointer(d.Owner.Checkout, d.Name).Set(d.ID))
		if err != nil {
			return err
		}
		err = receipts.Unmark(c.Journal.Path(rosterFolder, d.ID))
	}
	return err
}
