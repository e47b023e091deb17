package orca

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/specialists"
)

const (
	// freshFor is how long an ending is news. The worker starts only when an agent's status changes, so it can be late.
	freshFor = 5 * time.Minute
	// heartbeat keeps the worker alive while work is open.
	heartbeat = time.Minute
)

// news is something to tell the user once.
type news struct{ id, title, body string }

// watch notifies the user, which uses up nothing that is owed to an owner. What was told outlives the worker in a file.
func watch(ctx context.Context, c *specialists.Coordinator, orca host) error {
	record := filepath.Join(c.Journal.Home, "notified")
	stored, _ := os.ReadFile(record) // without it, fresh news is told again
	told, lastBeat := strings.Fields(string(stored)), time.Now()
	return c.WatchRoster(ctx, func(*specialists.Dossier) bool { return true }, func(roster []*specialists.Dossier) (bool, error) {
		var current []string
		for _, d := range roster {
			for _, item := range newsOf(d) {
				if current = append(current, item.id); slices.Contains(told, item.id) {
					continue
				}
				if err := orca.notify(item.title, item.body); err != nil {
					return false, err
				}
			}
		}
		if !slices.Equal(current, told) {
			told = current
			return true, receipts.Publish(record, []byte(strings.Join(told, "\n")))
		}
		if time.Since(lastBeat) < heartbeat {
			return true, nil
		}
		lastBeat = time.Now()
		return true, orca.stayAwake()
	})
}

func newsOf(d *specialists.Dossier) (items []news) {
	for _, a := range d.Current {
		id := fmt.Sprintf("%s/%d/", d.ID, a.Number)
		if concern := d.Concern(a); concern != nil && a == d.Next() {
			items = append(items, news{id + concern.ID, named(d) + " is waiting", concern.Message})
		} else if !a.Open() && time.Since(a.Settled.At) < freshFor {
			items = append(items, news{id + "ending", fmt.Sprintf("%s: %s", named(d), a.Settled.Ending), "orca-delegate report " + d.Name})
		}
	}
	return items
}
