package orcaclient

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"

	"orca-delegate/receipts/problem"
)

const (
	// patience is how long Orca may take over a call, beyond the time that the call asks it to wait.
	patience = time.Minute
	// retries keeps "Orca is down" within about a third of a second.
	retries = 3
)

// effect decides whether a call whose answer was lost may be made again.
type effect int

const (
	reads     effect = iota // changes nothing
	converges               // sets a state, so twice is the same as once
	ledgered                // Orca's ledger replays it under requestID, on every transport
	keyed                   // replayed under a key that only the RPC form has
	once                    // has no key
)

// call declares one request to Orca, in its RPC form and its argv form.
type call struct {
	method  string
	command string // empty when only the RPC form exists
	fields  []field
	needs   []Feature

	effect    effect
	requestID string
	keyedBy   Feature // what the runtime needs to honour a keyed call's key

	caller     Caller
	capability string

	lane lane
	wait time.Duration // how long Orca is asked to hold the call
}

// Caller is the terminal on whose behalf an orchestration call is made.
type Caller struct {
	Handle  string
	PaneKey string // outlives the handle; give it whenever it is known
}

// field is one argument. It is left out when zero, and from a form in which it has no name.
type field struct {
	param, flag string
	value       any
	required    bool
}

func opt(param, flag string, value any) field { return field{param: param, flag: flag, value: value} }

// need guards against Orca's defaults: with no terminal named, it acts on whichever is active.
func need(param, flag, value string) field {
	return field{param: param, flag: flag, value: value, required: true}
}

func (f field) empty() bool {
	return f.value == nil || f.value == "" || f.value == false || f.value == 0 || f.value == int64(0)
}

func (c call) params() map[string]any {
	params := make(map[string]any, len(c.fields))
	for _, f := range c.fields {
		if f.param != "" && !f.empty() {
			params[f.param] = f.value
		}
	}
	return params
}

// argv joins each flag to its value, so that text which starts with a dash stays text.
func (c call) argv(known digest) []string {
	argv := strings.Fields(c.command)
	for _, f := range c.fields {
		switch {
		case f.flag == "" || f.empty():
		case f.value == true:
			argv = append(argv, "--"+f.flag)
		default:
			argv = append(argv, fmt.Sprintf("--%s=%v", f.flag, f.value))
		}
	}
	if c.effect == ledgered {
		argv = append(argv, "--retry-request="+c.requestID)
	}
	if c.capability != "" {
		argv = append(argv, "--dispatch-capability="+c.capability)
	}
	if known.offers(c.command, "full") {
		argv = append(argv, "--full") // newer Orca's concise JSON drops and renames fields
	}
	return append(argv, "--json")
}

func (c call) validate() error {
	for _, f := range c.fields {
		if f.required && f.empty() {
			return notSent(problem.Input("invalid_argument", "%s needs a value for %s", c.method, f.param))
		}
	}
	if (c.effect == ledgered || c.effect == keyed) && c.requestID == "" {
		return notSent(problem.Input("invalid_argument", "%s needs a request id", c.method))
	}
	return nil
}

func (c *Client) repeatable(request call, known digest) bool {
	if request.effect == keyed {
		return c.transportFor(known) != CLI && known.supports(request.keyedBy)
	}
	return request.effect != once
}

// ask makes the call and decodes its result.
func ask[T any](ctx context.Context, c *Client, request call) (T, error) {
	var result T
	raw, err := c.do(ctx, request)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(raw, &result); err != nil {
		return result, request.explain(badReply("%s: %w", request.method, err))
	}
	return result, nil
}

// askForOptional makes the call and decodes the one member that holds its result, which may be null.
func askForOptional[T any](ctx context.Context, c *Client, member string, request call) (*T, error) {
	members, err := ask[map[string]json.RawMessage](ctx, c, request)
	if err != nil {
		return nil, err
	}
	var result *T
	if err := json.Unmarshal(members[member], &result); err != nil {
		return nil, request.explain(badReply("%s gave no readable %q: %w", request.method, member, err))
	}
	return result, nil
}

// askFor is askForOptional for a member that must have a value.
func askFor[T any](ctx context.Context, c *Client, member string, request call) (T, error) {
	result, err := askForOptional[T](ctx, c, member, request)
	if err == nil && result == nil {
		err = request.explain(badReply("%s gave no %q", request.method, member))
	}
	if err != nil {
		return *new(T), err
	}
	return *result, nil
}

// do tries the call until it is answered, cannot safely be repeated, or has failed a few times.
func (c *Client) do(ctx context.Context, request call) (json.RawMessage, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	var last, doubt *Error // doubt is the first attempt that may have taken effect
	var doubted string     // the runtime that it went to
	result, err := backoff.RetryWithData(func() (json.RawMessage, error) {
		known, err := c.bind(ctx)
		if err == nil && doubt != nil && known.Runtime.RuntimeID != doubted {
			return nil, backoff.Permanent(doubt) // some keys die with the runtime
		}
		var result json.RawMessage
		if err == nil {
			began := time.Now()
			result, err = c.attempt(ctx, known, request)
			slog.Debug("call to Orca", "method", request.method, "transport", c.transportFor(known), "took", time.Since(began), "code", CodeOf(err))
			if err == nil {
				return result, nil
			}
		}
		last = asError(err)
		if last.Outcome == Unknown && request.effect != reads && doubt == nil {
			doubt, doubted = last, known.Runtime.RuntimeID
		}
		if !last.transient || doubt != nil && !c.repeatable(request, known) {
			return nil, backoff.Permanent(last)
		}
		return nil, last
	}, newBackOff(ctx))
	switch {
	case err == nil:
		return result, nil
	case doubt != nil && last.Outcome != Unknown:
		return nil, doubt // a later refusal says nothing of the first attempt
	}
	return nil, request.explain(last)
}

func newBackOff(ctx context.Context) backoff.BackOff {
	pauses := backoff.NewExponentialBackOff(backoff.WithInitialInterval(25*time.Millisecond), backoff.WithMultiplier(3))
	return backoff.WithContext(backoff.WithMaxRetries(pauses, retries), ctx)
}

// explain spares the user a recovery after a call that could change nothing.
func (c call) explain(err *Error) *Error {
	if c.effect != reads || err.Outcome != Unknown {
		return err
	}
	return &Error{Outcome: Unknown, Problem: problem.Failed(err.Problem.Code, "%w", err.Problem).Then("doctor")}
}

func (c *Client) attempt(ctx context.Context, known digest, request call) (json.RawMessage, error) {
	if err := known.admit(request); err != nil {
		return nil, err
	}
	release, err := c.slots.take(ctx, request.lane)
	if err != nil {
		return nil, err
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, request.wait+patience)
	defer cancel()
	var answer reply
	switch c.transportFor(known) {
	case Socket:
		answer, err = c.overSocket(ctx, known.Runtime.RuntimeID, request)
	case WebSocket:
		answer, err = c.remote.exchange(ctx, newEnvelope(request))
	default:
		answer, err = c.overCLI(ctx, known, request)
	}
	if err != nil {
		return nil, err
	}
	c.notice(answer.Meta.RuntimeID)
	result, err := answer.outcome()
	if CodeOf(err) == CodeLost && c.transportFor(known) == CLI {
		err = c.diagnose(ctx, request, asError(err))
	}
	return result, err
}

// interrupted explains an exchange that ctx ended.
func interrupted(ctx context.Context, outcome Outcome) *Error {
	if ctx.Err() == context.DeadlineExceeded {
		return failed(outcome, CodeTimeout, "Orca did not answer in time: %w", ctx.Err())
	}
	return failed(outcome, "cancelled", "the call to Orca was interrupted: %w", ctx.Err())
}
