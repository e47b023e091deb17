//go:build unix

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// socketRoot returns a temporary folder shallow enough for sockets, whose paths end at about 100 bytes.
func socketRoot() string {
	if dir := os.TempDir(); len(dir) <= 40 && strings.HasPrefix(dir, "/") {
		return dir
	}
	return "/tmp"
}

// detach keeps the keyboard's signals from reaching a process.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Quote returns args as a line for a tab's shell.
func Quote(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}

func inBackground(line string) string { return line + " &" }

func writeShim(path string, args []string) (string, error) {
	// A process forked while the file is open would hold it, and running it would fail as busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, os.WriteFile(path, []byte("#!/bin/sh\nexec "+Quote(args...)+" \"$@\"\n"), 0o700)
}

func linkProgram(program, path string) error { return os.Symlink(program, path) }

// exitCode follows the shell's rule of 128 plus the signal.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// process is one row of the system's process table.
type process struct {
	pid, parent int
	inBox       bool // its environment names the box
}

// endProcesses ends all that inherited the box's environment, however they detached, and their descendants.
func endProcesses(userData string) error {
	const grace = 2 * time.Second // lets a process record why it ends
	signalAll := func(signals ...syscall.Signal) (none bool) {
		pids := boxProcesses(listProcesses("ORCA_USER_DATA_PATH=" + userData))
		for pid := range pids {
			for _, signal := range signals {
				_ = syscall.Kill(pid, signal)
			}
		}
		return len(pids) == 0
	}
	signalAll(syscall.SIGHUP, syscall.SIGTERM)
	if pollFor(grace, func() bool { return signalAll() }) || Poll(func() bool { return signalAll(syscall.SIGKILL) }) {
		return nil
	}
	return fmt.Errorf("processes of %s would not end", userData)
}

func boxProcesses(all []process) map[int]bool {
	pids := map[int]bool{}
	for found := -1; found < len(pids); {
		found = len(pids)
		for _, p := range all {
			if p.inBox || pids[p.parent] {
				pids[p.pid] = true
			}
		}
	}
	return pids
}
