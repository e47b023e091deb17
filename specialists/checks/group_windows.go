package checks

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// isolate makes a timeout end the command with all its descendants.
func isolate(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	command.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run()
	}
}

// endLeftovers does nothing: Windows cannot find the descendants of a process that has ended.
func endLeftovers(*os.Process) {}
