//go:build unix

package console

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/charmbracelet/x/xpty"
)

// Shell returns an interactive shell. It reads profile, if that is not empty, and no other file of the user's.
func Shell(profile string) *exec.Cmd {
	switch _, err := exec.LookPath("bash"); {
	case err != nil:
		return exec.Command("/bin/sh", "-i")
	case profile == "":
		return exec.Command("bash", "--norc", "-i")
	default:
		return exec.Command("bash", "--rcfile", profile, "-i")
	}
}

func startSession(pty xpty.Pty, shell *exec.Cmd) error {
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := pty.Start(shell); err != nil {
		return err
	}
	// While we hold the shell's end too, reading ours would never see it close.
	return pty.(*xpty.UnixPty).Slave().Close()
}

func hangUp(shell *os.Process) { _ = shell.Signal(syscall.SIGHUP) }
