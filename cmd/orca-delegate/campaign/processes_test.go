//go:build linux

package campaign_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/specialists"
	"orca-delegate/surface/process"
)

// tag ends the id of every specialist with this name.
func tag(name string) string { return "-" + receipts.Hash(name)[:4] }

// member is a process of the world, as the system describes it.
type member struct {
	process.ID
	role       string // host, drive or agent; empty for any other process
	specialist string
	launch     string // a host's, or that of the host that an agent is the child of
	parent     int
	env        []string
	firstSeen  time.Time
}

// table follows the processes whose HOME is the world's. It never returns another, so no other is ever signalled.
type table struct {
	home  string
	mutex sync.Mutex
	known map[int]member
}

// settledAfter is when a process is taken to have become the program that it stays.
const settledAfter = 3 * time.Second

func (t *table) scan() (members []member) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	entries, _ := os.ReadDir("/proc")
	now := map[int]member{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		m, seen := t.known[pid]
		if !seen {
			m.firstSeen = time.Now()
		}
		if m.role != "agent" && time.Since(m.firstSeen) < settledAfter {
			m = t.describe(pid, m.firstSeen)
		}
		now[pid] = m
	}
	for pid, m := range now {
		if parent := now[m.parent]; m.role == "agent" && parent.role == "host" {
			m.launch = parent.launch
			now[pid] = m
		}
		// A child that is not yet its own program looks like its parent.
		if m.role != "" && (now[m.parent].role != m.role || m.role == "drive") {
			members = append(members, m)
		}
	}
	t.known = now
	return members
}

func (t *table) describe(pid int, firstSeen time.Time) member {
	m := member{firstSeen: firstSeen}
	args, _ := process.Arguments(pid)
	if len(args) > 1 && args[0] == "node" { // real Pi, before it renames itself
		args = args[1:]
	}
	if len(args) == 0 || !strings.HasSuffix(args[0], "orca-delegate") && args[0] != "pi" && !strings.HasSuffix(args[0], "/pi") {
		return m
	}
	m.env, _ = process.Environment(pid)
	chain, _ := process.Ancestors(pid)
	if process.Getenv(m.env, "HOME") != t.home || len(chain) < 2 {
		return m
	}
	m.ID, m.parent = chain[0].ID, chain[0].Parent
	switch {
	case strings.HasSuffix(args[0], "pi"):
		m.role, m.specialist = "agent", process.Getenv(m.env, specialists.SpecialistVariable)
	case len(args) > 1 && args[1] == "host":
		m.role, m.launch = "host", args[len(args)-1]
		m.specialist, _, _ = strings.Cut(m.launch, ".")
	case len(args) > 1 && args[1] == "drive":
		m.role = "drive"
	}
	return m
}

// of returns the living processes of a specialist that have one of the roles.
func (t *table) of(name string, roles ...string) []member {
	return slices.DeleteFunc(t.scan(), func(m member) bool {
		return !slices.Contains(roles, m.role) || !strings.HasSuffix(m.specialist, tag(name)) || !m.Alive()
	})
}

func kill(members []member) (some bool) {
	for _, m := range members {
		_ = m.Kill() // it does nothing to one that has ended
	}
	return len(members) > 0
}

// census counts agents until stop is closed: one for each launch and, where nothing killed one, one specialist for each lane.
func (w *world) census(stop <-chan struct{}) {
	agents, ids := map[string]process.ID{}, map[string]string{}
	for {
		for _, m := range w.table.scan() {
			if m.role != "agent" || m.launch == "" {
				continue
			}
			suffix := m.specialist[strings.LastIndex(m.specialist, "-"):]
			l := w.byTag[suffix]
			if first, found := agents[m.launch]; !found {
				agents[m.launch] = m.ID
				w.count("agents seen in the process table")
			} else if first != m.ID {
				w.violate(duplicate, l, "the launch %s has the agents %d and %d", m.launch, first.PID, m.PID)
			}
			if l == nil || !w.named(m.specialist, l.name) {
				continue
			}
			if first, found := ids[suffix]; !found {
				ids[suffix] = m.specialist
			} else if first != m.specialist && !l.harmed.Load() {
				w.violate(duplicate, l, "the agents of %s and %s have one name", first, m.specialist)
			}
		}
		select {
		case <-stop:
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// named tells a lane's specialist from a plan's that has the same short tag. It is all that the observer asks the journal.
func (w *world) named(id, name string) bool {
	s, err := specialists.FolderOf(&receipts.Journal{Home: w.Journal}, id).SpecialistLog().Read()
	return err != nil || s.Name == name
}
