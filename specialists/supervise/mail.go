package supervise

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/specialists"
)

const (
	pollWait   = 15 * time.Second
	retryPause = 500 * time.Millisecond
	recentMail = 200 // messages, among which the last that was read is looked for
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
	bound   atomic.Pointer[string] // the id of the pane's Run, once Orca has said; empty if it has none
	stop    context.CancelFunc
	done    chan struct{}
	failing atomic.Bool
	next    poll // belongs to the goroutine until done is closed
}

// read makes sure that the mail of the pane's Run is being read.
func (dr *drive) read(ctx context.Context) {
	if dr.reader != nil {
		return
	}
	r := &reader{drive: dr, done: make(chan struct{})}
	if content, err := os.ReadFile(r.pollPath()); err == nil {
		_ = json.Unmarshal(content, &r.next) // it was written whole, or not at all
	}
	ctx, r.stop = context.WithCancel(ctx)
	dr.reader = r
	go r.loop(ctx)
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
	if current == nil {
		r.bound.Store(new(""))
		return nil
	}
	r.bound.Store(&current.ID)
	if err := r.catchUp(ctx, orca, current.ID); err != nil {
		return err
	}
	for {
		r.next.RequestID = orcaclient.NewRequestID()
		if err := r.journalPoll(); err != nil {
			return err
		}
		delivery, err := orca.Check(ctx, orcaclient.CheckRequest{RequestID: r.next.RequestID, From: from, Run: r.next.Run, Ack: r.next.Ack, Wait: wait})
		// Orca forgets a Delivery at a reset, and disowns it once the Run has been bound anew.
		if code := orcaclient.CodeOf(err); r.next.Ack != "" && (code == "stale_delivery" || code == "consumer_fenced") {
			r.next.Ack = ""
			continue
		}
		if err == nil {
			err = r.take(delivery.Messages)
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

// catchUp reads, without consuming it, mail that a poll may have lost.
func (r *reader) catchUp(ctx context.Context, orca *orcaclient.Client, run string) error {
	if run == r.next.Run && r.next.RequestID != "" {
		mail, err := orca.InboxAfter(ctx, "run:"+run, r.next.Seen)
		if err != nil {
			return err
		}
		return r.take(mail)
	}
	// What was read while no drive ran, somebody else has had.
	mail, err := orca.Inbox(ctx, "run:"+run, recentMail)
	r.next = poll{Run: run}
	for _, message := range mail {
		if message.Read != 0 {
			r.next.Seen = max(r.next.Seen, message.Sequence)
		}
	}
	return err
}

func (r *reader) take(messages []orcaclient.Message) error {
	for _, message := range messages {
		if err := r.store(message, true); err != nil {
			return err
		}
		r.next.Seen = max(r.next.Seen, message.Sequence) // only now, or catchUp would skip one that could not be stored
	}
	return nil
}

// readLeft reads the mail of an assignment's Run once the pane has left it. Orca delivers none of that to us,
// and lets nobody wait for it.
func (dr *drive) readLeft(ctx context.Context, run string) error {
	if bound := dr.reader.bound.Load(); bound == nil || *bound == run {
		return nil
	}
	orca, err := dr.c.Orca(ctx)
	if err != nil {
		return err
	}
	mail, err := orca.InboxAfter(ctx, "run:"+run, dr.seenInLeft[run])
	for _, message := range mail {
		if err := dr.store(message, false); err != nil {
			return err
		}
		dr.seenInLeft[run] = message.Sequence
	}
	return err
}

// store keeps a new message. Without taken, it is still Orca's to deliver, so it is kept only if it is ours.
func (dr *drive) store(message orcaclient.Message, taken bool) error {
	if dr.mailbox.Has(message.ID) {
		return nil
	}
	handled, err := dr.route(message)
	if err != nil || !handled && !taken {
		return err
	}
	return dr.mailbox.Store(message, !handled)
}

// route reports whether a message needs nothing of the coordinator, or reaches it as a specialist's question.
// No message settles anything here: the host does that, when the turn that owns the Dispatch has ended.
func (dr *drive) route(message orcaclient.Message) (handled bool, err error) {
	details := message.Details()
	dispatch := details.DispatchID
	if sender, found := strings.CutPrefix(message.From, "dispatch:"); found {
		dispatch = sender
	}
	d, a, err := dr.c.Resolve(dr.c.DispatchPointer(dispatch))
	if a == nil && err == nil && strings.HasPrefix(message.From, "dispatch:") { // a remote worker can write before its start is answered
		d, a, err = dr.c.Resolve(dr.c.DispatchPointer(details.TaskID))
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
