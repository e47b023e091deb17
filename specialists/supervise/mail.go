package supervise

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/specialists"
)

const (
	pollWait   = 15 * time.Second
	retryPause = 500 * time.Millisecond
	inboxLimit = 200
)

// poll is the latest read of the mailbox, journaled before it is made. A newer Orca acknowledges mail as it is
// read, so after a read that got no answer, everything newer than Seen is taken from the inbox.
type poll struct {
	Run       string `json:"run"`
	RequestID string `json:"request_id"` // empty once its answer is stored
	Ack       string `json:"ack"`
	Seen      int64  `json:"seen"` // a message's sequence number
}

// reader holds the mailbox of the pane's Run. While it waits there, Orca types nothing into the coordinator.
type reader struct {
	*drive
	runs    sync.Map // of our open assignments
	stop    context.CancelFunc
	done    chan struct{}
	failing atomic.Bool
	next    poll // belongs to the goroutine until done is closed
}

// read makes sure that a Run's mail is being read.
func (dr *drive) read(ctx context.Context, run string) {
	if dr.reader == nil {
		r := &reader{drive: dr, done: make(chan struct{})}
		if content, err := os.ReadFile(r.pollPath()); err == nil {
			_ = json.Unmarshal(content, &r.next) // it was written whole, or not at all
		}
		ctx, r.stop = context.WithCancel(ctx)
		dr.reader = r
		r.runs.Store(run, true)
		go r.loop(ctx)
	}
	dr.reader.runs.Store(run, true)
}

func (r *reader) pollPath() string { return filepath.Join(r.mailbox.Dir, "poll.json") }

func (r *reader) inContact() bool { return !r.failing.Load() }

func (r *reader) loop(ctx context.Context) {
	defer close(r.done)
	for ctx.Err() == nil {
		err := r.hold(ctx, pollWait)
		if r.failing.Store(err != nil && orcaclient.IsPassing(err)); err != nil {
			slog.Debug("cannot read the mailbox", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(retryPause):
		}
	}
}

// finish takes and acknowledges the last mail, such as the worker_done that ended the work.
func (r *reader) finish(ctx context.Context) {
	r.stop()
	<-r.done
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := r.hold(ctx, 0); err != nil {
		slog.Debug("cannot empty the mailbox", "error", err)
	}
}

// hold reads until something fails, or with no wait until the mailbox is empty.
// Each batch is stored, and then acknowledged by the call that waits for the next.
func (r *reader) hold(ctx context.Context, wait time.Duration) error {
	orca, from, err := r.reach(ctx)
	if err != nil {
		return err
	}
	current, err := orca.CurrentRun(ctx, from)
	if err != nil {
		return err
	}
	if err := r.catchUp(ctx, orca, current); err != nil || current == nil {
		return err
	}
	for {
		r.next.RequestID = orcaclient.NewRequestID()
		if err := r.journalPoll(); err != nil {
			return err
		}
		delivery, err := orca.Check(ctx, orcaclient.CheckRequest{RequestID: r.next.RequestID, From: from, Run: r.next.Run, Ack: r.next.Ack, Wait: wait})
		if orcaclient.CodeOf(err) == "stale_delivery" {
			r.next.Ack = ""
			continue
		}
		if err == nil {
			err = r.store(delivery.Messages, true)
		}
		if err != nil {
			return err
		}
		r.next.RequestID, r.next.Ack = "", delivery.Ack()
		if wait == 0 && len(delivery.Messages) == 0 {
			return r.journalPoll()
		}
	}
}

func (r *reader) journalPoll() error {
	content, err := json.Marshal(r.next)
	if err != nil {
		return err
	}
	return receipts.WriteFile(r.pollPath(), content)
}

// catchUp reads, without consuming it, mail that a poll may have lost, and that of a Run which the pane has left.
func (r *reader) catchUp(ctx context.Context, orca *orcaclient.Client, current *orcaclient.Run) (err error) {
	if current != nil {
		r.runs.Store(current.ID, true)
	}
	r.runs.Range(func(key, _ any) bool {
		run := key.(string)
		var mail []orcaclient.Message
		if mail, err = orca.Inbox(ctx, "run:"+run, inboxLimit); err != nil {
			return false
		}
		slices.Reverse(mail)
		switch {
		case current == nil || run != current.ID:
			err = r.store(mail, false)
		case run == r.next.Run && r.next.RequestID != "":
			err = r.store(slices.DeleteFunc(mail, func(m orcaclient.Message) bool { return m.Sequence <= r.next.Seen }), true)
		default: // what was read while no drive ran, somebody else has had
			r.next = poll{Run: run}
			for _, message := range mail {
				if message.Read != 0 {
					r.next.Seen = message.Sequence
				}
			}
		}
		return err == nil
	})
	return err
}

// store keeps each new message. Without taken, the mail is still Orca's to deliver, so only ours is looked at.
func (r *reader) store(messages []orcaclient.Message, taken bool) error {
	for _, message := range messages {
		if !r.mailbox.Has(message.ID) {
			handled, err := r.route(message)
			if err == nil && (handled || taken) {
				err = r.mailbox.Store(message, !handled)
			}
			if err != nil {
				return err
			}
		}
		if taken { // only now, or catchUp would skip a message that could not be stored
			r.next.Seen = max(r.next.Seen, message.Sequence)
		}
	}
	return nil
}

// route reports whether a message needs nothing of the coordinator, or reaches it as a specialist's question.
// No message settles anything here: the host does that, when the turn that owns the Dispatch has ended.
func (r *reader) route(message orcaclient.Message) (handled bool, err error) {
	details := message.Details()
	dispatch := details.DispatchID
	if sender, found := strings.CutPrefix(message.From, "dispatch:"); found {
		dispatch = sender
	}
	d, a, err := r.c.Resolve(r.c.DispatchPointer(dispatch))
	if a == nil && err == nil && strings.HasPrefix(message.From, "dispatch:") { // a remote worker can write before its start is answered
		d, a, err = r.c.Resolve(r.c.DispatchPointer(details.TaskID))
	}
	if a == nil {
		return false, err
	}
	if d.Place.Remote != nil && message.Type != orcaclient.MailQuestion {
		return keepRemote(d, a, message)
	}
	fromWorker := details.Rejection == nil || d.Launch.Claim != nil && orcaclient.SamePane(message.SenderPaneKey, d.Launch.Claim.Pane)
	switch message.Type {
	case orcaclient.MailHeartbeat:
		return true, nil
	case orcaclient.MailWorkerDone:
		return fromWorker && !a.Unreported() && (a.Open() || details.Rejection == nil || len(a.Finishes) > 0), nil
	case orcaclient.MailQuestion:
		if a.Open() {
			_, err = d.RecordQuestion(a.Number, specialists.Question{Text: message.Body, Options: details.Options, Message: message.ID})
		}
		return true, err
	}
	return false, nil
}
