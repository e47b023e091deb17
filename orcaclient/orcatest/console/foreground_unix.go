//go:build unix

package console

import (
	"github.com/charmbracelet/x/xpty"
	"golang.org/x/sys/unix"

	"orca-delegate/surface/process"
)

// Foreground names the leader of the process group that has the terminal, or gives "".
func (c *Console) Foreground() (name string) {
	_ = c.pty.(*xpty.UnixPty).Control(func(master uintptr) { // a closed terminal has none
		group, _ := unix.IoctlGetInt(int(master), unix.TIOCGPGRP)
		if chain, err := process.Ancestors(group); err == nil {
			name = chain[0].Name
		}
	})
	return name
}
