//go:build unix

package checks

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a session of its own: one group to end, and no way to the specialist's terminal.
func isolate(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}

func endLeftovers(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it fails when nothing is left
}
