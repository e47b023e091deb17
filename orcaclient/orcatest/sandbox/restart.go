package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"orca-delegate/orcaclient/orcatest/simulator"
)

// Stop quits the runtime. Its tabs live on.
func (b *Box) Stop() error { return b.halt(simulator.Order{Stop: true}, syscall.SIGTERM) }

// Crash kills the runtime, which leaves orca-runtime.json behind. Its tabs live on.
func (b *Box) Crash() error { return b.halt(simulator.Order{Crash: true}, os.Kill) }

func (b *Box) halt(order simulator.Order, signal os.Signal) error {
	if !b.Real() {
		_, err := simulator.Control(b.UserData, order)
		return err
	}
	if err := b.runtime.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-b.exited
	return nil
}

// Restart stops the runtime if it runs, and starts another with a new id, socket and token.
func (b *Box) Restart() error {
	if err := b.Stop(); err != nil {
		return err
	}
	if b.Real() {
		return b.launch()
	}
	_, err := simulator.Control(b.UserData, simulator.Order{Start: true})
	return err
}

// PairingCode returns the code for the runtime's encrypted WebSocket.
func (b *Box) PairingCode() (string, error) {
	if !b.Real() {
		answer, err := simulator.Control(b.UserData, simulator.Order{})
		return answer.PairingCode, err
	}
	var code []byte
	written := Poll(func() bool {
		code, _ = os.ReadFile(filepath.Join(b.UserData, "pairing-code"))
		return len(code) > 0
	})
	if !written {
		return "", errors.New("the Orca runtime wrote no pairing code")
	}
	return strings.TrimSpace(string(code)), nil
}
