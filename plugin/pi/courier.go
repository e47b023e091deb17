package pi

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"orca-delegate/plugin"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners"
)

const (
	gathering = 40 * time.Millisecond  // while others still work, so that endings that come together cause one turn
	probing   = 250 * time.Millisecond // Pi has no event for the end of every busy state, such as a compaction
	retrying  = time.Second            // doubled for each wake-up in a row that left no record, and each failure to listen
)

// flight is how far a wake-up has come. Pi loses the second of two messages, so only one is under way.
type flight int

const (
	grounded flight = iota
	offered
	taken
)

// courier brings notices to the conversation, and acknowledges them and tools' results once the session file holds them.
type courier struct {
	*relay
	listening chan struct{} // closed once notify would be accepted

	mutex     sync.Mutex
	timer     *time.Timer
	state     state
	position  int64 // in the session file
	recorded  map[string]bool
	examined  int // how many were recorded when the notices were last read
	results   map[string]plugin.Result
	due       bool // the last look found notices
	flight    flight
	carried   string // an id of the wake-up under way
	notBefore time.Time
	losses    int
	rows      []row
	warned    string
}

func newCourier(r *relay, s state) *courier {
	c := &courier{relay: r, listening: make(chan struct{}), state: s, recorded: map[string]bool{}, results: map[string]plugin.Result{}}
	c.timer = time.AfterFunc(time.Hour, func() { r.send(order{Type: "probe"}) })
	c.timer.Stop()
	return c
}

// run listens until ctx ends, and then acknowledges what Pi recorded last.
func (c *courier) run(ctx context.Context) {
	listening := sync.OnceFunc(func() { close(c.listening) })
	for pause := retrying; c.toolbox.Wakes && ctx.Err() == nil; pause = min(2*pause, time.Minute) {
		err := c.listener.Listen(ctx, func(own []*specialists.Dossier, notices []specialists.Notice) {
			listening()
			c.see(own, notices)
		})
		if ctx.Err() == nil {
			c.locked(func() error { return err })
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	listening()
	<-ctx.Done()
	c.locked(func() error {
		c.timer.Stop()
		c.flight = taken // nothing more is offered
		return c.advance()
	})
}

// awaitListening gives up soon: another Pi with the same conversation may be the one that listens.
func (c *courier) awaitListening(ctx context.Context) {
	select {
	case <-c.listening:
	case <-ctx.Done():
	case <-time.After(retrying):
	}
}

// locked takes a step, and shows the user each new failure once.
func (c *courier) locked(step func() error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err := step(); err != nil && err.Error() != c.warned {
		c.warned = err.Error()
		c.warn(err)
	}
}

func (c *courier) expect(id string, result plugin.Result) {
	c.locked(func() error { c.results[id] = result; return nil })
}

func (c *courier) see(own []*specialists.Dossier, notices []specialists.Notice) {
	summaries := make([]specialists.Summary, len(own))
	for i, d := range own {
		summaries[i] = c.listener.Summarize(d)
	}
	working := slices.ContainsFunc(summaries, func(s specialists.Summary) bool { return s.Ending == "" && s.Question == "" })
	c.locked(func() error {
		if !c.due && len(notices) > 0 && working && c.losses == 0 {
			c.notBefore = time.Now().Add(gathering)
		}
		c.due = len(notices) > 0
		err := c.advance()
		if rows := widget(summaries); !slices.Equal(rows, c.rows) {
			c.rows = rows
			c.send(order{Type: "widget", Rows: rows})
		}
		return err
	})
}

func (c *courier) hear(e event) {
	c.locked(func() error {
		c.state = e.State
		switch {
		case e.Type == "recorded" && e.State.File == "": // Pi's memory is the only transcript
			c.record(e.Delivers)
		case e.Type == "held":
			c.flight = grounded
		case e.Type == "woken":
			c.flight = taken
		case e.Type == "settled" && c.flight == taken:
			err := c.read()
			c.land()
			return errors.Join(err, c.advance())
		}
		return c.advance()
	})
}

// land ends the flight of a wake-up whose run is over.
func (c *courier) land() {
	c.flight = grounded
	if c.recorded[c.carried] {
		c.losses = 0
		return
	}
	c.notBefore = time.Now().Add(retrying << min(c.losses, 8))
	c.losses++
}

func (c *courier) record(ids []string) {
	for _, id := range ids {
		c.recorded[id] = true
	}
}

// read takes in what the session file has gained.
func (c *courier) read() error {
	if c.state.File == "" {
		return nil
	}
	type holder struct{ Details struct{ Delivers []string } }
	entries, next, err := runners.ReadTranscript[struct {
		holder
		Message holder
	}](c.state.File, c.position)
	c.position = next
	for _, entry := range entries {
		c.record(entry.Details.Delivers)
		c.record(entry.Message.Details.Delivers)
	}
	return err
}

// advance acknowledges what has arrived, and offers what has not.
func (c *courier) advance() error {
	if !c.due && len(c.results) == 0 {
		return nil
	}
	if err := c.read(); err != nil {
		return err
	}
	for id, result := range c.results {
		if c.recorded[id] {
			if err := plugin.Acknowledge(result); err != nil {
				return err
			}
			delete(c.results, id)
		}
	}
	if !c.due {
		return nil
	}
	if !c.state.Idle && c.examined == len(c.recorded) {
		c.timer.Reset(probing)
		return nil
	}
	c.examined = len(c.recorded)
	// Read afresh: a result that was acknowledged just now may have held the same report.
	notices, err := c.listener.Notices()
	var unsent []specialists.Notice
	for _, notice := range notices {
		if c.recorded[notice.ID] {
			err = errors.Join(err, notice.Acknowledge())
		} else {
			unsent = append(unsent, notice)
		}
	}
	if c.due = len(unsent) > 0; c.due && c.flight == grounded {
		c.offer(unsent)
	}
	return err
}

func (c *courier) offer(notices []specialists.Notice) {
	if early := time.Until(c.notBefore); early > 0 {
		c.timer.Reset(early)
		return
	}
	if !c.state.Idle {
		c.timer.Reset(probing)
		return
	}
	var ids []string
	for _, notice := range notices {
		ids = append(ids, notice.ID)
	}
	wake := c.toolbox.Wake(notices)
	c.flight, c.carried = offered, ids[0]
	c.send(order{Type: "wake", Text: wake.Text, Details: details{ids, wake.Shown}})
}
