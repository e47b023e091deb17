// Package process identifies processes and walks their ancestry.
//
// A pid alone names nothing for long, because systems reuse them. An [ID] adds the start time, so it
// can be journaled and checked later.
package process

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

// ErrGone says that no process has the pid, or that it has ended and only waits to be collected.
var ErrGone = errors.New("no such process")

// ID names one process for good: it matches no other, even after a reboot. The zero ID names none.
type ID struct {
	PID   int    `json:"pid"`
	Start string `json:"start"` // opaque; compare it only for equality
}

// Process is a running process, as the system describes it.
type Process struct {
	ID
	Parent int    // the parent's pid; 0 if it has none
	Name   string // the system's short name for it, without ".exe"; Unix cuts it at 15 or 16 bytes
	// OwnsTerminal says that it leads a session that has a terminal, as a tab's shell does. Never on Windows.
	OwnsTerminal bool
	born         uint64 // orders the processes of one boot
}

// Identify returns the identity of the process that has this pid now. It wraps [ErrGone] if none does.
func Identify(pid int) (ID, error) {
	found, err := describe(pid)
	return found.ID, err
}

func describe(pid int) (Process, error) {
	found, err := Process{}, ErrGone
	if pid > 0 {
		found, err = inspect(pid)
	}
	if err != nil {
		return Process{}, fmt.Errorf("process %d: %w", pid, err)
	}
	return found, nil
}

// Alive reports whether the process still runs. A zombie does not. One that the system refuses to
// describe counts as alive, because unknown is not dead.
func (id ID) Alive() bool {
	now, err := Identify(id.PID)
	if err != nil {
		return !errors.Is(err, ErrGone)
	}
	return now == id
}

// Ancestors returns the process itself, then its parent, and so on for as far as the system shows them.
func Ancestors(pid int) ([]Process, error) {
	child, err := describe(pid)
	if err != nil {
		return nil, err
	}
	chain := []Process{child}
	for {
		parent, err := describe(child.Parent)
		seen := slices.ContainsFunc(chain, func(p Process) bool { return p.PID == child.Parent })
		// Windows keeps a dead parent's pid, which a younger process may have taken since.
		if err != nil || seen || parent.born > child.born {
			return chain, nil
		}
		chain, child = append(chain, parent), parent
	}
}

// Environment returns the variables that a process was started with. Systems show them only for the
// user's own processes, and macOS shows none for its own programs, /bin/zsh among them.
func Environment(pid int) ([]string, error) {
	variables, err := environment(pid)
	if err != nil {
		return nil, fmt.Errorf("environment of process %d: %w", pid, err)
	}
	return slices.DeleteFunc(variables, func(v string) bool { return v == "" }), nil
}

// Arguments returns a process's command line, its program first.
func Arguments(pid int) ([]string, error) {
	words, err := arguments(pid)
	if err != nil {
		return nil, fmt.Errorf("arguments of process %d: %w", pid, err)
	}
	return words, nil
}

// Kill ends the process at once. It does nothing if the process is gone.
func (id ID) Kill() error {
	// On Linux and Windows the handle pins the process, so taking it before the check leaves no gap.
	handle, findErr := os.FindProcess(id.PID)
	if findErr == nil {
		defer func() { _ = handle.Release() }()
	}
	now, err := Identify(id.PID)
	if errors.Is(err, ErrGone) || err == nil && now != id {
		return nil
	}
	if err := errors.Join(findErr, err); err != nil {
		return err
	}
	if err := handle.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("end process %d: %w", id.PID, err)
	}
	return nil
}
