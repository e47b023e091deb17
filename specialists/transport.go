package specialists

import (
	"slices"

	"orca-delegate/orcaclient"
)

// KeepTransport makes a host reach Orca as its coordinator insisted: a tab inherits no variable from its creator.
// Call it before the first use of Orca.
func (c *Coordinator) KeepTransport(d *Dossier) { c.Caller.Env = c.environmentFor(d) }

// environmentFor is the caller's environment for a process that works for a specialist.
func (c *Coordinator) environmentFor(d *Dossier) []string {
	if d.Place.Transport == "" {
		return c.Caller.Env
	}
	return append(slices.Clip(c.Caller.Env), orcaclient.TransportVariable+"="+d.Place.Transport)
}
