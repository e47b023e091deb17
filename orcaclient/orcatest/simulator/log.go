package simulator

import (
	"strings"
	"time"

	"orca-delegate/orcaclient/orcatest/wire"
)

// Kind says what an Entry records.
type Kind string

// The kinds of Entry.
const (
	Requested Kind = "request" // an RPC, also one that the CLI made
	Ran       Kind = "cli"     // a run of the orca command
	Typed     Kind = "typed"   // keys sent to a tab; a start-up command is in its request instead
)

// Entry is one thing that a client did.
type Entry struct {
	Kind Kind
	Time time.Time

	Method    string
	Params    wire.Object
	RequestID string // the idempotency key in the envelope
	Transport string // "socket" or "websocket"

	Args []string

	Terminal string
	Text     string
}

// Log is everything that clients did, oldest first.
type Log []Entry

// Requests returns the RPCs whose method starts with prefix, such as "terminal.create" or "orchestration.".
func (l Log) Requests(prefix string) Log {
	return where(l, func(e Entry) bool { return e.Kind == Requested && strings.HasPrefix(e.Method, prefix) })
}

// Commands returns the runs of the orca command.
func (l Log) Commands() Log { return where(l, func(e Entry) bool { return e.Kind == Ran }) }

// Typed returns all keys sent to one terminal, or to any if handle is empty.
func (l Log) Typed(handle string) string {
	var keys strings.Builder
	for _, e := range l {
		if e.Kind == Typed && (handle == "" || e.Terminal == handle) {
			keys.WriteString(e.Text)
		}
	}
	return keys.String()
}

func (r *Runtime) record(e Entry) {
	e.Time = time.Now()
	r.log = append(r.log, e)
}
