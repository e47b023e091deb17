// Command relay stands where the relay of an SSH host or of WSL does. It runs the command after "--" on a terminal
// of its own and in the pane $CHILD_PANE, which the relay itself is not in.
package main

import (
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/charmbracelet/x/xpty"
)

func main() {
	terminal, err := xpty.NewPty(80, 24)
	if err != nil {
		panic(err)
	}
	words := os.Args[slices.Index(os.Args, "--")+1:]
	child := exec.Command(words[0], words[1:]...)
	child.Env = append(os.Environ(), "ORCA_PANE_KEY="+os.Getenv("CHILD_PANE"))
	child.Stdout, child.Stderr, child.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := terminal.Start(child); err != nil {
		panic(err)
	}
	_ = child.Wait()
	_ = terminal.Close()
	os.Exit(child.ProcessState.ExitCode())
}
