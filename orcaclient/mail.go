package orcaclient

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"
)

// The types of message that this program sends or acts on.
const (
	MailStatus     = "status"
	MailWorkerDone = "worker_done"
	MailHeartbeat  = "heartbeat"
	MailEscalation = "escalation"
	MailQuestion   = "question"
)

// Message is one piece of mail.
type Message struct {
	ID            string `json:"id"`
	RunID         string `json:"run_id"`
	From          string `json:"from_handle"`
	To            string `json:"to_handle"`
	Type          string `json:"type"`
	Subject       string `json:"subject"`
	Body          string `json:"body"`
	ThreadID      string `json:"thread_id"`
	Payload       string `json:"payload"` // JSON; see Details
	Read          int    `json:"read"`    // 1 once it was consumed
	Sequence      int64  `json:"sequence"`
	SenderPaneKey string `json:"sender_pane_key"`
	CreatedAt     string `json:"created_at"`
}

// Payload ties a message to a Dispatch.
type Payload struct {
	TaskID        string   `json:"taskId,omitempty"`
	DispatchID    string   `json:"dispatchId,omitempty"`
	Outcome       string   `json:"outcome,omitempty"` // of a worker_done: succeeded or failed
	FilesModified []string `json:"filesModified,omitempty"`
	ReportPath    string   `json:"reportPath,omitempty"`
	Phase         string   `json:"phase,omitempty"`      // of a heartbeat
	Options       []string `json:"options,omitempty"`    // of a question
	StopReason    string   `json:"stopReason,omitempty"` // of newer Orca's escalation for a worker that stopped
	// Rejection marks a report that Orca rejected and passed on all the same.
	Rejection *Lifecycle `json:"_orcaLifecycleRejection,omitempty"`
}

// Details decodes the payload. Senders can put anything there, so what does not fit is left zero.
func (m Message) Details() Payload {
	var payload Payload
	_ = json.Unmarshal([]byte(m.Payload), &payload)
	return payload
}

// CheckRequest reads a mailbox.
type CheckRequest struct {
	RequestID string // new for every poll: a used one returns its old answer forever
	From      Caller
	Run       string        // empty means the caller's own mailbox
	Ack       string        // a Delivery to acknowledge first; in the same call, so that Orca sees no gap to type into
	Wait      time.Duration // zero means no wait; a long one times out after 15 s, to give others a turn
}

// Delivery is a batch of mail. Orca returns the same one until it is acknowledged.
type Delivery struct {
	RunID    string    `json:"runId"`
	ID       string    `json:"deliveryId"`
	Messages []Message `json:"messages"`
	TimedOut bool      `json:"timedOut"`
	// Consumed says that newer Orca acknowledged it on reading; only the same request id, or Inbox, gives it again.
	Consumed bool `json:"deliveryAcknowledged"`
}

// Ack returns what the next CheckRequest must acknowledge, which can be nothing.
func (d Delivery) Ack() string {
	if d.Consumed {
		return ""
	}
	return d.ID
}

// Check takes the oldest Delivery. Running out of time is no error.
func (c *Client) Check(ctx context.Context, r CheckRequest) (Delivery, error) {
	wait := min(r.Wait, longestHold)
	terminal := onTerminal(r.From.Handle)
	if r.From.PaneKey != "" {
		// Only a caller taken from its environment makes the CLI send the pane key,
		// and without that a stale handle reads as an empty mailbox.
		terminal.flag = ""
	}
	request := orchestration("check", "check",
		terminal, opt("terminalPaneKey", "", r.From.PaneKey), opt("run", "run", r.Run), opt("ack", "ack", r.Ack),
		opt("wait", "wait", wait > 0), opt("timeoutMs", "timeout-ms", milliseconds(wait)),
	).under(r.RequestID).waiting(mailbox, wait)
	request.caller = r.From
	return ask[Delivery](ctx, c, request)
}

// milliseconds rounds up, because Orca takes zero for its default of minutes.
func milliseconds(wait time.Duration) int64 {
	return max(0, (wait + time.Millisecond - 1).Milliseconds())
}

// Inbox returns the newest mail for an address such as "run:…", newest first, read or not. It consumes nothing.
func (c *Client) Inbox(ctx context.Context, address string, limit int) ([]Message, error) {
	return askFor[[]Message](ctx, c, "messages", orchestration("inbox", "inbox", onTerminal(address), opt("limit", "limit", limit)))
}

// InboxAfter returns all mail for an address with a higher sequence number, oldest first. It consumes nothing.
func (c *Client) InboxAfter(ctx context.Context, address string, sequence int64) ([]Message, error) {
	for limit := 8; ; limit *= 2 { // Orca has no cursor, only a limit
		mail, err := c.Inbox(ctx, address, limit)
		if err != nil {
			return nil, err
		}
		if mail = slices.DeleteFunc(mail, func(m Message) bool { return m.Sequence <= sequence }); len(mail) < limit {
			slices.Reverse(mail)
			return mail, nil
		}
	}
}

// MailRequest sends one message.
type MailRequest struct {
	RequestID  string
	From       Caller
	To         string // "run:…" or "dispatch:…"; a worker leaves it empty
	Run        string
	Type       string // empty means MailStatus
	Subject    string
	Body       string
	Payload    Payload
	Capability string // from the preamble of a worker that Orca started
}

// Lifecycle is Orca's verdict on a worker's message.
type Lifecycle struct {
	Action string `json:"action,omitempty"` // completed, failed, settled or rejected
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Mailed is a message that Orca has queued.
type Mailed struct {
	Message   Message   `json:"message"` // zero when relayed to another runtime
	Lifecycle Lifecycle `json:"lifecycle"`
	Relay     struct {
		MessageID string `json:"messageId"`
	} `json:"relay"`
}

// SendMail sends a message. A worker_done succeeds only if it settled its Dispatch; a rejected message is Refused.
func (c *Client) SendMail(ctx context.Context, r MailRequest) (Mailed, error) {
	payload, _ := json.Marshal(r.Payload) // strings always encode
	if string(payload) == "{}" {
		payload = nil
	}
	report := r.Type == MailWorkerDone
	request := orchestration("send", "send",
		opt("to", "to", r.To), opt("run", "run", r.Run), opt("type", "type", r.Type), need("subject", "subject", r.Subject),
		opt("body", "body", r.Body), opt("payload", "payload", string(payload)), opt("senderPaneKey", "", r.From.PaneKey),
		opt("waitForLifecycleSettlement", "", report),
	).as("from", r.From).under(r.RequestID)
	request.capability = r.Capability
	mailed, err := ask[Mailed](ctx, c, request)
	switch verdict := mailed.Lifecycle; {
	case err != nil:
		return mailed, err
	case verdict.Action == "rejected":
		return mailed, failed(Refused, cmp.Or(verdict.Code, "report_rejected"), "Orca rejected the %s: %s", r.Type, verdict.Reason)
	case !report || verdict.Action == "completed" || verdict.Action == "failed" || verdict.Action == "settled":
		return mailed, nil
	case verdict.Action == "" && c.settledBy(ctx, mailed.Message, r.Payload.TaskID):
		return mailed, nil
	}
	return mailed, failed(Unknown, "operation_unknown", "Orca took the report but did not confirm that it settled Dispatch %s", r.Payload.DispatchID)
}

// settledBy looks for the verdict that a runtime did not give.
func (c *Client) settledBy(ctx context.Context, message Message, taskID string) bool {
	tasks, _ := c.ListTasks(ctx, message.RunID) // without them the outcome stays unknown
	for _, task := range tasks {
		if report, ok := task.Report(); ok && task.ID == taskID {
			return report.MessageID == message.ID
		}
	}
	return false
}
