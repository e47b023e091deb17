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

// poll is one read of the mailbox. It is journaled before it is made, because a newer Orca acknowledges mail
// as it is read, and only the same request gives that mail again.
type poll struct {
	Run       string        `json:"run"`
	RequestID string        `json:"request_id"`
	Ack       string        `json:"ack"`
	Wait      time.Duration `json:"wait"`
	Seen      int64         `json:"seen"` // the sequence number of the newest stored message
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
	if r.next.Run != current.ID {
		r.next = poll{Run: current.ID}
	}
	for {
		fresh := r.next.RequestID == ""
		if fresh {
			r.next.RequestID, r.next.Wait = orcaclient.NewRequestID(), wait
			if err := r.journalPoll(); err != nil {
				return err
			}
		}
		callCtx, cancel := ctx, context.CancelFunc(func() {})
		if !fresh && wait == 0 { // an old wait is repeated only for the answer that Orca has stored
			callCtx, cancel = context.WithTimeout(ctx, 2*time.Second)
		}
		delivery, err := orca.Check(callCtx, orcaclient.CheckRequest{RequestID: r.next.RequestID, From: from, Run: r.next.Run, Ack: r.next.Ack, Wait: r.next.Wait})
		cancel()
		if err != nil {
			if code := orcaclient.CodeOf(err); !fresh || code == "stale_delivery" || code == "operation_unknown" {
				r.next.RequestID, r.next.Ack = "", "" // what is unacknowledged comes again, and catchUp finds the rest
			}
			if fresh || ctx.Err() != nil {
				return err
			}
			continue
		}
		if err := r.store(delivery.Messages, true); err != nil {
			return err
		}
		r.next.RequestID, r.next.Ack = "", delivery.Ack()
		if fresh && wait == 0 && len(delivery.Messages) == 0 {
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
	r.runs.Range(func(run, _ any) bool {
		var mail []orcaclient.Message
		if mail, err = orca.Inbox(ctx, "run:"+run.(string), inboxLimit); err == nil {
			slices.Reverse(mail)
			if current != nil && run == current.ID && run == r.next.Run && r.next.Seen > 0 && r.next.RequestID != "" {
				err = r.store(slices.DeleteFunc(mail, func(m orcaclient.Message) bool { return m.Sequence <= r.next.Seen }), true)
			} else {
				err = r.store(mail, false)
			}
		}
		return err == nil
	})
	return err
}

// store keeps each new message. Without taken, the mail is still Orca's to deliver, so only ours is looked at.
func (r *reader) store(messages []orcaclient.Message, taken bool) error {
	for _, message := range messages {
		if taken {
			r.next.Seen = max(r.next.Seen, message.Sequence)
		}
		if r.mailbox.Has(message.ID) {
			continue
		}
		handled, err := r.route(message)
		if err == nil && (handled || taken) {
			err = r.mailbox.Store(message, !handled)
		}
		if err != nil {
			return err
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
	d, a, err := r.c.Resolve(r.dispatchPointer(dispatch))
	if a == nil {
		return false, err
	}
	fromWorker := details.Rejection == nil || d.Launch.Claim != nil && message.SenderPaneKey == d.Launch.Claim.Pane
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
