package simulator

import (
	"os"
	"slices"
	"time"
)

// Fault is one way to misbehave. It lasts until it is lifted, unless Times or For ends it sooner.
type Fault struct {
	Method string        // the RPC that it affects, such as "terminal.create"; empty means all
	Times  int           // how many requests it affects
	For    time.Duration // how long it lasts

	DropReply   bool          // perform the call, then close the connection
	DelayReply  time.Duration // perform the call, then hold the reply
	DoubleReply bool          // perform the call once, and reply twice
	DropRequest bool          // close the connection without performing the call
	Refuse      string        // answer with this error code without performing the call
	// DenyAccess makes connecting fail with a permission error. A client that file modes do
	// not bind, such as root, is answered "forbidden".
	DenyAccess bool

	HideTerminal      string // a handle that is unknown and unlisted, while its processes go on
	KeepListingClosed bool   // closed terminals are still listed as connected

	over bool
}

func (f *Fault) affectsCalls() bool {
	return f.DropReply || f.DelayReply > 0 || f.DoubleReply || f.DropRequest || f.Refuse != "" || f.DenyAccess
}

func (r *Runtime) hasFault(matches func(*Fault) bool) bool {
	return slices.ContainsFunc(r.faults, func(f *Fault) bool { return !f.over && matches(f) })
}

// takeFault returns the oldest fault that applies to one request, or the zero Fault.
func (r *Runtime) takeFault(method string) Fault {
	for _, f := range r.faults {
		if !f.over && f.affectsCalls() && (f.Method == "" || f.Method == method) {
			f.Times--
			f.over = f.Times == 0
			return *f
		}
	}
	return Fault{}
}

func (r *Runtime) addFault(f Fault) (id int) {
	id = len(r.faults)
	r.faults = append(r.faults, &f)
	if f.For > 0 {
		r.later(f.For, func() { r.liftFault(id) })
	}
	r.applyAccess()
	return id
}

func (r *Runtime) liftFault(id int) {
	r.faults[id].over = true
	r.applyAccess()
}

func (r *Runtime) applyAccess() {
	mode := os.FileMode(0o600)
	if r.hasFault(func(f *Fault) bool { return f.DenyAccess && f.Method == "" && f.Times <= 0 }) {
		mode = 0
	}
	_ = os.Chmod(r.metadata.Transports[0].Endpoint, mode) // A stopped runtime and a named pipe have no file.
}
