package plans

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
)

// deathPoll is how soon a process notices another that was killed, which changes no file.
const deathPoll = 300 * time.Millisecond

var errDeleted = errors.New("the run was deleted from the journal")

// drive carries out a run. The run belongs to the goroutine in loop; attempts reach it through news.
type drive struct {
	*Run
	owner    *specialists.Coordinator
	attempts map[string]*attempt // by step
	news     chan event
	workers  sync.WaitGroup
}

// Drive carries out a run until it has ended or can only wait for answers. It returns at once if another does that.
func Drive(ctx context.Context, c *specialists.Coordinator, id string) error {
	r, err := Find(c, id)
	if err == nil { // a process may have died between an event and its notice
		err = r.record(func() (*event, error) { return nil, nil })
	}
	for err == nil && r.m.busy() {
		var release func()
		if release, err = c.ErrandLease(r.ID).Take(); release == nil {
			break
		}
		d := &drive{Run: r, attempts: map[string]*attempt{}, news: make(chan event)}
		work, stop := context.WithCancel(ctx)
		if err = d.loop(work); err != nil && ctx.Err() == nil && !errors.Is(err, errDeleted) {
			err = errors.Join(err, r.commit(event{Fault: new(err.Error())}))
		}
		stop()
		d.workers.Wait()
		release()
		// Whoever answered while the lease was still held started no drive of their own.
		err = errors.Join(err, r.feed.CatchUp())
	}
	return err
}

func (d *drive) loop(ctx context.Context) error {
	watcher := receipts.Watch(d.dir)
	defer watcher.Close()
	err := d.feed.CatchUp()
	for err == nil {
		if err = d.advance(ctx); err != nil || !d.m.busy() {
			break
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-watcher.Changed():
			if _, err := os.Stat(originLog(d.c, d.ID).Path); errors.Is(err, fs.ErrNotExist) {
				return errDeleted
			}
			err = d.feed.CatchUp()
		case e := <-d.news:
			if err = d.commit(e); e.Ended != nil {
				delete(d.attempts, e.Step)
			}
		}
	}
	return err
}

// advance does everything that needs no waiting.
func (d *drive) advance(ctx context.Context) error {
	for d.m.busy() {
		if err := d.pursue(ctx); err != nil {
			return err
		}
		if d.m.next() == nil && !d.m.over() {
			return nil
		}
		if err := d.record(func() (*event, error) { return d.decide(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

// decide returns the next event that is the drive's own. No verdict is relied on without a look at the checkout.
func (d *drive) decide(ctx context.Context) (*event, error) {
	next := d.m.next()
	if d.m.over() && !d.m.stopped || next != nil && next.By == byCoordinator {
		if void, err := d.findVoid(ctx); void != nil || err != nil {
			return void, err
		}
	}
	switch {
	case next != nil:
		return &event{Step: next.ID, Attempt: next.attempt + 1, Started: true}, nil
	case d.m.over():
		return &event{Finished: true}, d.writeReport(ctx)
	}
	return nil, nil
}

func (d *drive) findVoid(ctx context.Context) (*event, error) {
	judges := d.m.standing()
	if len(judges) == 0 {
		return nil, nil
	}
	now, err := reports.Snapshot(ctx, d.m.Checkout)
	if err != nil {
		return nil, err
	}
	for _, judge := range judges {
		changed, err := reports.Between(ctx, d.m.Checkout, judge.verdictAt, now)
		if err != nil {
			return nil, err
		}
		if file := firstMoved(changed, d.m.subject(judge).Write); file != "" {
			return &event{Step: judge.ID, Void: file}, nil
		}
	}
	return nil, nil
}

// pursue gives each running step a goroutine, whether it has just started or was left by a drive that died.
func (d *drive) pursue(ctx context.Context) (err error) {
	for s := range d.m.running {
		a := d.attempts[s.ID]
		if a == nil {
			if d.owner == nil || !d.owner.OwnsErrand(d.errand()) {
				if d.owner, err = d.asOwner(); err != nil {
					return err
				}
			}
			a = d.newAttempt(ctx, s)
			d.attempts[s.ID] = a
			d.workers.Go(func() { a.tell(event{Ended: a.run(ctx)}) })
		}
		a.withdrawn.Store(s.withdrawn)
		a.stopping.Store(d.m.stopped)
	}
	return nil
}
