//go:build linux

// Package campaign_test tries to break the promises: seeded operations and faults go through the real binary,
// and an observer that does not read the journal checks what came of them. See docs/campaign.md.
package campaign_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/orcaclient/orcatest/sandbox"
)

var (
	seed       = flag.Uint64("seed", 1, "the first round's seed; each further round has the next")
	operations = flag.Int("operations", 100, "operations in a round")
	rounds     = flag.Int("rounds", 1, "rounds, each in an Orca of its own")
	callers    = flag.Int("callers", 12, "coordinators at work at once")
	onlyLane   = flag.String("lane", "", "replay only this lane")
	byHand     = flag.Bool("by-hand", false, "use Orca's own CLI instead, and only count the violations")
	smallDisk  = flag.String("small-disk", "", "an empty file system of a few dozen MB, which holds the journal and gets filled")
)

// binary is orca-delegate with its crash points.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "campaign-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "orca-delegate")
	if output, err := exec.Command("go", "build", "-tags=faults", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "..").CombinedOutput(); err != nil {
		panic(fmt.Sprint(err, "\n", string(output)))
	}
	m.Run()
}

// world is an Orca under faults, and its observer.
type world struct {
	*delegatetest.World
	*history
	t      *testing.T
	traps  string
	table  *table
	byTag  map[string]*laneState
	byHand bool

	orcaUp   sync.Mutex   // held while Orca is down, and by what needs it up
	ordinary atomic.Int64 // about how long an op with no fault takes
}

func newWorld(t *testing.T, options delegatetest.Options) *world {
	w := &world{t: t, traps: t.TempDir(), byTag: map[string]*laneState{}}
	options.Env = []string{"ORCA_DELEGATE_FAULTS=" + w.traps}
	w.World = delegatetest.New(t, options)
	w.Binary, w.table = binary, &table{home: w.Home}
	w.WriteFile(t, filepath.Join(w.traps, "sprung", ".keep"), "")
	return w
}

func newCampaign(t *testing.T, version orcatest.Version) *world {
	h := &history{stories: map[int]*story{}, deliveries: map[string][]delivery{}, counts: map[string]int{}}
	w := newWorld(t, delegatetest.Options{Script: h.script, Options: orcatest.Options{Version: version}})
	w.history = h
	w.ordinary.Store(int64(300 * time.Millisecond))
	w.WriteFile(t, filepath.Join(w.Home, ".bash_profile"), profile)
	if *smallDisk != "" {
		dir, err := os.MkdirTemp(*smallDisk, "journal")
		if err == nil && os.MkdirAll(w.Journal, 0o700) == nil {
			err = os.Symlink(dir, filepath.Join(w.Journal, "journal"))
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.RemoveAll(dir) }) // or later rounds find the disk full for good
	}
	return w
}

// play runs the lanes and returns what the observer found.
func (w *world) play(lanes []lane) []violation {
	queue := make(chan *laneState, len(lanes))
	for _, l := range lanes {
		state := &laneState{lane: l}
		w.byTag[tag(l.name)] = state
		for _, o := range l.ops {
			w.stories[o.id] = &story{op: o, lane: state, arrived: make(chan struct{}), struck: make(chan struct{})}
		}
		queue <- state
	}
	close(queue)
	var working, counting sync.WaitGroup
	stop := make(chan struct{})
	counting.Go(func() { w.census(stop) })
	team := make([]*caller, min(*callers, len(lanes)))
	for i := range team {
		team[i] = &caller{world: w}
		team[i].openTab()
	}
	if w.Real {
		w.Restart() // which saves its state: a kill this early would make it forget the workspace
	}
	for _, c := range team {
		working.Go(func() {
			for c.lane = range queue {
				c.work()
			}
		})
	}
	working.Wait()
	close(stop)
	counting.Wait()
	w.inspect()
	return w.violations
}

func (c *caller) work() {
	var stories []*story
	for _, o := range c.lane.ops {
		stories = append(stories, c.stories[o.id])
	}
	perform, tidy := c.perform, c.tidy
	if c.byHand {
		m := &manual{caller: c}
		perform, tidy = m.perform, m.tidy
	}
	defer tidy()
	if c.lane.kind == "plan" && !c.byHand {
		for _, s := range stories {
			defer c.inflict(s)()
		}
		c.performPlan(stories)
		return
	}
	for _, s := range stories {
		c.note("op %d: %+v", s.id, s.op)
		began, end := time.Now(), c.inflict(s)
		perform(s)
		if took := min(time.Since(began), 10*time.Second); s.fault.kind == none {
			c.ordinary.Store((3*c.ordinary.Load() + int64(took)) / 4)
		}
		if end(); c.lane.stuck.Load() {
			return
		}
	}
}

func (w *world) inspect() {
	w.judge()
	if !w.Real {
		if keys := w.Log(w.t).Typed(""); keys != "" {
			w.violate(typed, nil, "typed into a terminal: %.200q", keys)
		}
	}
	var left []member
	if !sandbox.Poll(func() bool {
		left = slices.DeleteFunc(w.table.scan(), func(m member) bool { return !m.Alive() })
		return len(left) == 0
	}) {
		for _, m := range left {
			w.violate(leftOver, nil, "the %s %d %s outlives its work", m.role, m.PID, m.specialist)
		}
	}
}

func TestCampaign(t *testing.T) {
	total := map[string]int{}
	for _, kind := range violationKinds {
		total["violations: "+kind] = 0
	}
	for round := range uint64(*rounds) {
		t.Run(fmt.Sprint("seed=", *seed+round), func(t *testing.T) {
			var version orcatest.Version
			if (*seed+round)%2 == 0 && os.Getenv("ORCA_TEST_SERVE") == "" {
				version = orcatest.New
			}
			w := newCampaign(t, version)
			w.byHand = *byHand
			lanes := schedule(*seed+round, *operations, conditions{realOrca: w.Real, smallDisk: *smallDisk != ""})
			lanes = slices.DeleteFunc(lanes, func(l lane) bool { return *onlyLane != "" && l.name != *onlyLane })
			for _, v := range w.play(lanes) {
				total["violations: "+v.kind]++
				if w.byHand {
					t.Logf("%s: %s", v.kind, v.what)
					continue
				}
				t.Errorf("%s: %s\nreplay: -seed=%d -operations=%d -lane=%s", v.kind, v.what, *seed+round, *operations, v.lane)
				if l := w.byTag[tag(v.lane)]; l != nil && l.diary != nil {
					t.Logf("%s %s:\n%s", l.kind, l.name, strings.Join(l.diary, "\n"))
					l.diary = nil
				}
			}
			total["operations"] += len(w.stories)
			for what, count := range w.counts {
				total[what] += count
			}
		})
	}
	for _, what := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%6d %s", total[what], what)
	}
}

// The plants are real misbehaviour, done behind the caller's back.
func TestTheObserverCatchesWhatIsPlanted(t *testing.T) {
	for kind, plant := range map[string]func(*caller, *story){
		duplicate: func(c *caller, s *story) {
			c.perform(s)
			c.call("send", c.lane.name, s.brief(), "--again", "--wait")
		},
		lost: func(c *caller, s *story) {
			c.call("start", c.lane.name, s.brief())
			c.AsAgent(c.lane.name).OK(c.t, "wait") // somebody takes the ending, and drops it
			c.perform(s)
		},
	} {
		t.Run(kind, func(t *testing.T) {
			w := newCampaign(t, "")
			c := &caller{world: w, lane: &laneState{lane: lane{name: "a", kind: "tab", ops: []op{{id: 1, endpoint: "all"}}}}}
			w.stories[1] = &story{op: c.lane.ops[0], lane: c.lane, arrived: make(chan struct{})}
			c.openTab()
			plant(c, w.stories[1])
			if w.judge(); len(w.violations) != 1 || w.violations[0].kind != kind {
				t.Errorf("found %v", w.violations)
			}
		})
	}
}
