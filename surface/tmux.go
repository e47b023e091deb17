package surface

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"orca-delegate/surface/process"
)

// A stopped server never answers.
const tmuxPatience = 5 * time.Second

// tmuxSocket returns the socket of the tmux server that is among the ancestors, or "".
func tmuxSocket(caller Caller, chain []process.Process) string {
	fields := strings.Split(caller.getenv("TMUX"), ",") // SOCKET,PID,SESSION
	if len(fields) < 3 || caller.getenv("TMUX_PANE") == "" {
		return ""
	}
	server, err := strconv.Atoi(fields[len(fields)-2])
	if err != nil || indexOfPID(chain, server) < 0 {
		return ""
	}
	return strings.Join(fields[:len(fields)-2], ",")
}

// soleClient returns the pid of the one client that shows the caller's tmux session.
func soleClient(ctx context.Context, socket, tmuxPane string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, tmuxPatience)
	defer cancel()
	list := exec.CommandContext(ctx, "tmux", "-S", socket, "list-clients", "-t", tmuxPane, "-F", "#{client_pid}")
	list.WaitDelay = time.Second // the server holds a copy of the client's output
	out, err := list.Output()
	if err != nil {
		return 0, fmt.Errorf("tmux did not list its clients: %w", err)
	}
	clients := strings.Fields(string(out))
	if len(clients) != 1 {
		return 0, fmt.Errorf("this tmux session has %d attached clients; attach exactly one, in an Orca tab", len(clients))
	}
	return strconv.Atoi(clients[0])
}
