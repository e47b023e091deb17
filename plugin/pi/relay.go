package pi

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/google/uuid"

	"orca-delegate/plugin"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

// relay serves one loaded conversation.
type relay struct {
	base     *specialists.Coordinator
	listener *specialists.Coordinator
	toolbox  plugin.Toolbox
	courier  *courier

	outMutex sync.Mutex
	out      *json.Encoder

	requests sync.Map      // by id, *request
	screen   chan struct{} // full while a dialog is open: Pi shows one at a time
}

type request struct {
	cancel context.CancelFunc
	answer chan string
}

// Relay serves the extension until its input ends.
func Relay(ctx context.Context, c *specialists.Coordinator, in io.Reader, out io.Writer) error {
	events := json.NewDecoder(in)
	var opened event
	if err := events.Decode(&opened); err != nil || opened.State.Session == "" {
		return problem.Input("usage", "relay is started by Pi's package, and speaks only to that").Then("install", "pi")
	}
	r := &relay{base: c, out: json.NewEncoder(out), screen: make(chan struct{}, 1)}
	r.listener = r.caller(opened.State)
	r.toolbox.Wakes = opened.State.Mode == "tui" || opened.State.Mode == "rpc" // in the others, Pi exits after one run
	r.courier = newCourier(r, opened.State)
	setup, err := r.setup()
	if err != nil {
		return err
	}
	r.send(setup)
	r.upgrade()

	ctx, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()
	work.Go(func() { r.courier.run(ctx) })
	for {
		var e event
		if err := events.Decode(&e); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r.courier.hear(e)
		if e.Type == "call" || e.Type == "command" {
			ctx, cancel := context.WithCancel(ctx)
			asked := &request{cancel, make(chan string, 1)}
			r.requests.Store(e.ID, asked)
			work.Go(func() {
				defer cancel()
				defer r.requests.Delete(e.ID)
				r.serve(ctx, e, asked)
			})
		} else if open, found := r.requests.Load(e.ID); found {
			open.(*request).hear(e)
		}
	}
}

func (q *request) hear(e event) {
	if e.Type == "cancel" {
		q.cancel()
		return
	}
	select {
	case q.answer <- e.Text:
	default:
	}
}

// caller has the variables of Pi's bash tool, so that a tool and the command line have one owner and one default model.
func (r *relay) caller(s state) *specialists.Coordinator {
	return r.base.AsAgent("pi", s.Dir, "PI_CODING_AGENT=true", "PI_SESSION_ID="+s.Session, "PI_SESSION_FILE="+s.File,
		"PI_PROVIDER="+s.Provider, "PI_MODEL="+s.Model, "PI_REASONING_LEVEL="+s.Effort)
}

func (r *relay) nested() bool { return r.base.Getenv(specialists.SpecialistVariable) != "" }

func (r *relay) send(o order) {
	r.outMutex.Lock()
	defer r.outMutex.Unlock()
	_ = r.out.Encode(o) // if Pi is gone, the input ends too
}

func (r *relay) warn(err error) {
	r.send(order{Type: "warn", Text: "orca-delegate: " + textfile.Printable(plugin.ProblemText(problem.From(err)))})
}

func (r *relay) serve(ctx context.Context, e event, asked *request) {
	call, dialog := &plugin.Call{Coordinator: r.caller(e.State)}, r.dialog(e, asked)
	var reply order
	if e.Type == "command" {
		reply = r.command(ctx, call, dialog, e.Name, strings.TrimSpace(e.Text))
	} else {
		r.courier.awaitListening(ctx)
		used := r.toolbox.Use(ctx, call, dialog, e.Name, e.Input)
		id := uuid.NewString()
		r.courier.expect(id, used.Result)
		reply = order{Text: used.Text, Failed: used.Failed, Details: details{[]string{id}, used.Shown}}
	}
	reply.Type, reply.ID = "reply", e.ID
	r.send(reply)
}

// dialog is nil where nobody would see one: in a single run, and in a headless specialist.
func (r *relay) dialog(e event, asked *request) plugin.Dialog {
	if e.State.Mode != "tui" && (e.State.Mode != "rpc" || r.nested()) {
		return nil
	}
	return func(ctx context.Context, question string, options []string) (string, error) {
		select {
		case r.screen <- struct{}{}:
			defer func() { <-r.screen }()
		case <-ctx.Done():
			return "", nil
		}
		r.send(order{Type: "dialog", ID: e.ID, Text: question, Options: options})
		select {
		case option := <-asked.answer:
			return option, nil
		case <-ctx.Done():
			return "", nil
		}
	}
}
