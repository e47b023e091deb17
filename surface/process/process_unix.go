//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// Detach makes cmd start in a session of its own, so that it outlives its caller and the caller's terminal.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
