//go:build linux

package campaign_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
)

// lane is one coordinator and what it asks of one specialist, in order.
type lane struct {
	name string
	kind string // tab, task, supervised or plan
	ops  []op
}

// op is one brief, from the first call for it until its ending is delivered.
type op struct {
	id       int
	endpoint string // "wait" is --wait; "named" and "all" hand off, and then wait with or without the name
	keyed    bool
	asks     bool
	fault    fault
}

func (o op) brief() string { return fmt.Sprintf("Do [[op %d]].", o.id) }

// fault is what is done to an op.
type fault struct {
	kind   string
	inTurn bool    // it waits for the prompt to reach the model
	when   float64 // otherwise it strikes after this share of an ordinary op's time
	mode   string  // of a trap, or of a fault in Orca
	skip   int     // the writes that a trap lets pass
}

const (
	none        = "none"
	killCaller  = "kill -9 of the caller"
	killParent  = "kill -9 of the parent"
	killHost    = "kill -9 of the host"
	killRunner  = "kill -9 of the runner"
	killBoth    = "kill -9 of host and runner"
	killDrive   = "kill -9 of the drive"
	killOrca    = "kill -9 of Orca"
	trapCaller  = "broken write in the caller"
	trapHost    = "broken write in the host"
	trapDrive   = "broken write in the drive"
	trapCancel  = "broken write in a cancel"
	badReply    = "bad reply from Orca"
	newHandles  = "restart with new handles"
	closeTab    = "closed tab"
	prompting   = "prompting shell profile"
	jumpClock   = "clock jump"
	doubledCall = "the same call twice at once"
	fillDisk    = "a disk that is really full"
)

// conditions say what the world can do.
type conditions struct{ realOrca, smallDisk bool }

func (c conditions) faults(kind string, first bool) (kinds []string) {
	add := func(weight int, kind string) {
		for range weight {
			kinds = append(kinds, kind)
		}
	}
	add(12, killCaller)
	add(24, trapCaller)
	add(4, doubledCall)
	add(2, jumpClock)
	add(2, killParent)
	add(1, killOrca)
	if !c.realOrca {
		add(8, badReply)
		add(1, newHandles)
	}
	if c.smallDisk {
		add(3, fillDisk)
	}
	if kind == "supervised" || kind == "plan" {
		add(6, killDrive)
		add(20, trapDrive)
	}
	if kind == "plan" {
		return kinds
	}
	add(3, killHost)
	add(3, killRunner)
	add(3, killBoth)
	add(24, trapHost)
	add(4, trapCancel)
	if kind != "task" {
		add(2, closeTab)
	}
	if kind != "task" && first {
		add(4, prompting)
	}
	return kinds
}

// schedule draws the lanes for a number of operations. Nothing else in a campaign is random but the machine's timing.
func schedule(seed uint64, count int, c conditions) (lanes []lane) {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	tags := map[string]bool{}
	for id := 1; id <= count; {
		l := lane{name: fmt.Sprint("s", id), kind: pick("tab", "tab", "tab", "tab", "task", "task", "supervised", "supervised", "supervised", "plan")}
		for tags[tag(l.name)] { // the process table knows a specialist by it
			l.name += "x"
		}
		tags[tag(l.name)] = true
		length := 1 + random.IntN(9)
		if l.kind == "plan" {
			length = 2
		}
		for ; len(l.ops) < length && id <= count; id++ {
			o := op{id: id, endpoint: pick("wait", "wait", "named", "all"), keyed: random.IntN(2) == 0, fault: fault{kind: none}}
			o.asks = random.IntN(5) == 0 && l.kind != "plan" && (o.endpoint == "wait" || l.kind == "supervised")
			if random.IntN(5) > 0 {
				o.fault = fault{kind: pick(c.faults(l.kind, len(l.ops) == 0)...), inTurn: random.IntN(3) == 0, when: random.Float64()}
				o.fault.mode, o.fault.skip = pick("before", "torn", "after", "full", "unsynced"), random.IntN(writes(l, o))
			}
			if o.fault.kind == badReply {
				o.fault.mode = pick("dropped", "delayed", "doubled", "unread")
			}
			l.ops = append(l.ops, o)
		}
		lanes = append(lanes, l)
	}
	return lanes
}

// writes is a little more than the number of writes that the trapped process makes for an op.
func writes(l lane, o op) int {
	count := 5
	switch kind := o.fault.kind; {
	case kind == trapCancel:
		return 2
	case kind == trapDrive || l.kind == "plan":
		return 14
	case len(l.ops) == 0 || l.kind == "task":
		count += 6
	}
	if o.asks {
		count += 4
	}
	if l.kind == "supervised" {
		count += 2
	}
	return count
}

func TestASeedGivesTheSameOperationsAndFaults(t *testing.T) {
	if first := schedule(7, 500, conditions{}); !reflect.DeepEqual(first, schedule(7, 500, conditions{})) || reflect.DeepEqual(first, schedule(8, 500, conditions{})) {
		t.Error("the schedule does not follow from its seed")
	}
}
