package orcaclient_test

import (
	"testing"

	"orca-delegate/orcaclient"
)

func TestScreenReaderIsNeverRun(t *testing.T) {
	p := newPeer(t)
	outside := p.opts
	outside.Env = append(outside.Env, "ORCA_PANE_KEY=")
	_, err := orcaclient.Open(t.Context(), outside)
	fails(t, err, orcaclient.NotSent, orcaclient.CodeNoExecutable)
	contains(t, err.Error(), "orca-ide")

	// A terminal whose PATH has lost Orca's shim finds a Python script of that name.
	p.write("python3", peerScript)
	p.write("orca", "#!"+p.dir+"/python3\n")
	_, err = orcaclient.Open(t.Context(), p.opts)
	fails(t, err, orcaclient.NotSent, orcaclient.CodeNoExecutable)
	contains(t, err.Error(), "screen reader")
	equal(t, "commands", len(p.commands()), 0)
}
