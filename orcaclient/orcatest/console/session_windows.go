package console

import (
	"os"
	"os/exec"

	"github.com/charmbracelet/x/xpty"
)

// Shell returns an interactive shell that reads no profile.
func Shell(string) *exec.Cmd { return exec.Command("powershell.exe", "-NoLogo", "-NoProfile") }

func startSession(pty xpty.Pty, shell *exec.Cmd) error { return pty.Start(shell) }

func hangUp(shell *os.Process) { _ = shell.Kill() }

// Foreground gives "": a Windows console has no foreground process group.
func (*Console) Foreground() string { return "" }
