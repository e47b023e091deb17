package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"orca-delegate/orcaclient/orcatest/wire"
)

const (
	largestDelivery = 50
	largestPeek     = 100
	checkPatience   = 2 * time.Minute
)

type message struct {
	ID         string   `json:"id"`
	RunID      string   `json:"run_id"`
	From       string   `json:"from_handle"`
	To         string   `json:"to_handle"`
	Subject    string   `json:"subject"`
	Body       string   `json:"body"`
	Type       string   `json:"type"`
	Priority   string   `json:"priority"`
	ThreadID   nullable `json:"thread_id"`
	Payload    nullable `json:"payload"`
	Read       int      `json:"read"`
	Sequence   int      `json:"sequence"`
	CreatedAt  string   `json:"created_at"`
	SenderPane nullable `json:"sender_pane_key"`
}

// delivery is a batch of a Run's mail, which is returned again until it is acknowledged.
type delivery struct {
	id           string
	run          *run
	generation   int
	messages     []*message
	acknowledged bool
}

func (r *Runtime) post(m *message) *message {
	m.ID, m.Sequence, m.CreatedAt = newID("msg"), len(r.messages)+1, isoNow()
	m.Type, m.Priority = cmp.Or(m.Type, "status"), cmp.Or(m.Priority, "normal")
	r.messages = append(r.messages, m)
	if run := newest(r.runs, func(run *run) bool { return run.address() == m.To }); run != nil && r.config.Window {
		r.later(0, func() { r.announce(run, m) })
	}
	return m
}

// announce types a notice into an idle coordinator when nobody is taking the mail, as a desktop Orca does.
func (r *Runtime) announce(run *run, m *message) {
	t := newest(r.terminals, func(t *terminal) bool { return nullable(t.paneKey()) == run.Pane })
	if t == nil || !r.await(r.background, forever, func() bool { return m.Read == 1 || t.agentStatus() == "idle" }) {
		return
	}
	if m.Read == 0 && r.openDelivery(run) == nil && (run.waiter == nil || !run.waiter.wants(m)) {
		_ = r.typeKeys(&call{}, t, fmt.Sprintf("You have 1 orchestration message. Run `orca orchestration check --run %s`.", run.ID), "\r")
	}
}

func (c *call) wants(m *message) bool {
	types := c.Params.Text("types")
	return types == "" || slices.Contains(strings.Split(types, ","), m.Type)
}

func (r *Runtime) unread(address string) []*message {
	return where(r.messages, func(m *message) bool { return m.To == address && m.Read == 0 })
}

func markRead(messages []*message) {
	for _, m := range messages {
		m.Read = 1
	}
}

func withMessages(result object, messages []*message) object {
	result["messages"], result["count"] = append([]*message{}, messages...), len(messages)
	return result
}

func (r *Runtime) history(c *call, address string, limit int) []*message {
	return newestFirst(where(r.messages, func(m *message) bool { return (address == "" || m.To == address) && c.wants(m) }), limit)
}

func (r *Runtime) inbox(c *call) (object, error) {
	address, limit := c.Params.Text("terminal"), largestPeek
	if address == "" {
		limit = 20
	}
	return withMessages(object{}, r.history(c, address, c.limit(limit))), nil
}

// awaitMail waits if the call asks to, and notes in result why the wait ended.
func (r *Runtime) awaitMail(c *call, result object, ready func() bool) {
	arrived := !c.Params.Bool("wait") || r.await(c.ctx, c.timeout(checkPatience), ready)
	lost := !arrived && c.ctx.Err() != nil
	result["timedOut"], result["cancelled"], result["connectionLost"] = !arrived && !lost, lost, lost
}

func (r *Runtime) check(c *call) (object, error) {
	handle := c.Params.Text("terminal")
	pane := cmp.Or(r.paneOf(handle), nullable(c.Params.Text("terminalPaneKey")))
	if c.Params.Text("run") != "" || r.boundRun(pane) != nil {
		run, err := r.coordinatedRun(c, pane)
		if err != nil {
			return nil, err
		}
		return r.checkRun(c, run)
	}
	address, result := handle, object{}
	if d := r.activeDispatch(pane); d != nil {
		address, result = d.address(), object{"runId": d.RunID, "dispatchId": d.ID}
	}
	if c.Params.Bool("all") {
		return withMessages(result, r.history(c, address, largestPeek)), nil
	}
	var messages []*message
	r.awaitMail(c, result, func() bool { return slices.ContainsFunc(r.unread(address), c.wants) })
	if !result.Bool("cancelled") {
		messages = where(r.unread(address), c.wants)
	}
	if !c.Params.Bool("peek") {
		markRead(messages)
	}
	return withMessages(result, messages), nil
}

func (r *Runtime) openDelivery(run *run) *delivery {
	return newest(r.deliveries, func(d *delivery) bool { return d.run == run && d.generation == run.Generation && !d.acknowledged })
}

func (r *Runtime) acknowledge(run *run, id string) error {
	switch d := newest(r.deliveries, func(d *delivery) bool { return d.id == id && d.run == run }); {
	case d == nil:
		return wire.Errorf("stale_delivery", "Delivery %s does not belong to this Run.", id)
	case d.generation != run.Generation:
		return wire.Errorf("consumer_fenced", "Delivery %s was for an earlier coordinator.", id)
	default:
		d.acknowledged = true
		markRead(d.messages)
		return nil
	}
}

func (r *Runtime) checkRun(c *call, run *run) (object, error) {
	ack := c.Params.Text("ack")
	if ack != "" {
		if err := r.acknowledge(run, ack); err != nil {
			return nil, err
		}
	}
	result := withMessages(object{"runId": run.ID, "acknowledged": nullable(ack), "deliveryId": nil}, nil)
	if c.Params.Bool("all") {
		return withMessages(result, r.history(c, run.address(), largestPeek)), nil
	}
	if code := r.awaitRunMail(c, run, result); code != "" {
		if ack == "" {
			return nil, wire.Errorf(code, "The wait on Run %s ended: %s.", run.ID, code)
		}
		result["waitInterrupted"] = code // The acknowledgement took effect, so this is no error.
		return result, nil
	}
	unread := r.unread(run.address())
	switch {
	case result.Bool("timedOut") || result.Bool("cancelled"):
	case c.Params.Bool("peek"):
		wanted := where(unread, c.wants)
		withMessages(result, wanted[:min(len(wanted), largestPeek)])
	case len(unread) > 0 || r.openDelivery(run) != nil:
		r.deliver(run, unread, result)
	}
	return result, nil
}

// awaitRunMail is awaitMail for a Run, which allows one waiter. It returns the code of what cut the wait short.
func (r *Runtime) awaitRunMail(c *call, run *run, result object) (interruption string) {
	generation := run.Generation
	ready := func() bool {
		return run.Generation != generation || slices.ContainsFunc(r.unread(run.address()), c.wants) ||
			!c.Params.Bool("peek") && r.openDelivery(run) != nil
	}
	if c.Params.Bool("wait") && !ready() {
		if run.waiter != nil && run.waiter.ctx.Err() == nil {
			return "waiter_exists"
		}
		run.waiter = c
		defer func() {
			if run.waiter == c {
				run.waiter = nil
			}
		}()
	}
	r.awaitMail(c, result, ready)
	if run.Generation != generation {
		return "consumer_fenced"
	}
	return ""
}

func (r *Runtime) deliver(run *run, unread []*message, result object) {
	d := r.openDelivery(run)
	result["replayed"] = d != nil
	if d == nil {
		d = &delivery{id: newID("delivery"), run: run, generation: run.Generation, messages: unread[:min(len(unread), largestDelivery)]}
		r.deliveries = append(r.deliveries, d)
	}
	result["deliveryId"] = d.id
	withMessages(result, d.messages)
	if r.config.Version == New {
		result["deliveryAcknowledged"] = r.acknowledge(run, d.id) == nil
	}
}
