package runners

import (
	"encoding/json"
	"fmt"
	"io"

	"orca-delegate/receipts/problem"
)

// Hook relays one hook call, a JSON value on stdin, to the link at address, and prints the reply.
// A reply of null prints nothing. It is the body of `orca-delegate hook ADDRESS`.
func Hook(address string, stdin io.Reader, stdout io.Writer) error {
	var call, reply json.RawMessage
	if err := json.NewDecoder(io.LimitReader(stdin, MaxLine)).Decode(&call); err != nil {
		return fmt.Errorf("read the hook's input: %w", err)
	}
	peer, err := Dial(address)
	if err != nil {
		return unguarded(call, err)
	}
	defer peer.Close()
	if err := peer.Send(call); err != nil {
		return unguarded(call, err)
	}
	if err := peer.Receive(&reply); err != nil {
		return unguarded(call, err)
	}
	if string(reply) == "null" {
		return nil
	}
	_, err = fmt.Fprintf(stdout, "%s\n", reply)
	return err
}

// unguarded is the error for a hook that nobody answered. Exit code 2 makes an agent refuse a tool call, so
// that no write passes unjudged; after any other event it would block the user.
func unguarded(call json.RawMessage, cause error) error {
	var hook struct {
		Event string `json:"hook_event_name"`
	}
	kind := problem.KindFailed
	if json.Unmarshal(call, &hook) == nil && hook.Event == "PreToolUse" {
		kind = problem.KindInput
	}
	return problem.New(kind, "contact_lost", "this specialist's host has ended (%w); tell the user", cause)
}

// ListenForHooks opens a link whose calls come from Hook. The agent waits while answer runs,
// and several calls may run at once.
func ListenForHooks[Call any](answer func(Call) (reply any)) (*Link, error) {
	return Listen(func(peer *Peer) {
		var call Call
		if peer.Receive(&call) == nil {
			_ = peer.Send(answer(call)) // a hook that has gone needs no reply
		}
	})
}
