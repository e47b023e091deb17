package runners

import (
	"encoding/json"
	"fmt"
	"io"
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
		return err
	}
	defer peer.Close()
	if err := peer.Send(call); err != nil {
		return fmt.Errorf("relay the hook's input: %w", err)
	}
	if err := peer.Receive(&reply); err != nil {
		return fmt.Errorf("read the reply to the hook: %w", err)
	}
	if string(reply) == "null" {
		return nil
	}
	_, err = fmt.Fprintf(stdout, "%s\n", reply)
	return err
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
