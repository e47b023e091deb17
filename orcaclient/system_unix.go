//go:build !windows

package orcaclient

import (
	"context"
	"net"
	"os/exec"
	"syscall"
)

const localKind = "unix"

func dialLocal(ctx context.Context, address string) (net.Conn, error) {
	return (&net.Dialer{}).DialContext(ctx, "unix", address)
}

// newCommand gives the process a group of its own, so that cancelling also ends what a shim script started.
func newCommand(ctx context.Context, path string, args []string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd, nil
}
