package simulator

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"path/filepath"
	"slices"

	"github.com/google/uuid"

	"orca-delegate/orcaclient/orcatest/wire"
)

// Order is an instruction that only a stand-in takes. It goes over a socket of its own, which
// works through every fault and while the runtime is stopped.
type Order struct {
	Call       *wire.Request // served without faults, limits on connections or logging
	Record     *Entry
	Fault      *Fault
	Lift       *int // an Answer's FaultID
	Stop       bool
	Crash      bool // stop, and leave orca-runtime.json behind
	Start      bool // after any stop in the same order
	NewHandles bool // give every pane another handle
	WantLog    bool
}

// Answer is the outcome of an Order.
type Answer struct {
	Reply       wire.Reply
	FaultID     int
	Log         Log
	PairingCode string
	Failure     string
}

func controlPath(userData string) string { return filepath.Join(userData, "control.sock") }

// Control gives an order to the stand-in that serves userData.
func Control(userData string, order Order) (Answer, error) {
	var answer Answer
	conn, err := net.Dial("unix", controlPath(userData))
	if err != nil {
		return answer, err
	}
	defer func() { _ = conn.Close() }()
	err = errors.Join(json.NewEncoder(conn).Encode(order), json.NewDecoder(conn).Decode(&answer))
	if err == nil && answer.Failure != "" {
		err = errors.New(answer.Failure)
	}
	return answer, err
}

func (r *Runtime) serveControl(ctx context.Context) error {
	listener, err := net.Listen("unix", controlPath(r.config.UserData))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer func() { _ = conn.Close() }()
				var order Order
				if json.NewDecoder(conn).Decode(&order) == nil {
					_ = json.NewEncoder(conn).Encode(r.obey(ctx, order))
				}
			}()
		}
	}()
	return nil
}

func (r *Runtime) obey(ctx context.Context, order Order) Answer {
	if order.Call != nil {
		return Answer{Reply: r.serve(&call{Request: *order.Call, ctx: ctx, client: "local", harness: true})}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	answer := Answer{PairingCode: r.pairing.offer.Code()}
	switch {
	case order.Record != nil:
		r.record(*order.Record)
	case order.Fault != nil:
		answer.FaultID = r.addFault(*order.Fault)
	case order.Lift != nil:
		r.liftFault(*order.Lift)
	case order.WantLog:
		answer.Log = slices.Clone(r.log)
	default:
		if err := r.cycle(order); err != nil {
			answer.Failure = err.Error()
		}
	}
	return answer
}

func (r *Runtime) cycle(order Order) error {
	if order.Stop || order.Crash {
		if err := r.halt(order.Crash); err != nil {
			return err
		}
	}
	if !order.Start || r.stop != nil {
		return nil
	}
	for _, t := range r.terminals {
		t.survivor, t.title = true, ""
		if order.NewHandles {
			t.handle = "term_" + uuid.NewString()
		}
	}
	return r.start()
}
