//go:build unix

package host

import (
	"os"
	"os/signal"
	"syscall"
)

// outlastJobControl keeps the host running when its agent touches a terminal that the shell has taken back, as the
// shell of a closing tab does. That stops the whole process group, and with the shell gone nobody would continue it.
// The signals are caught and not ignored, since the agent would inherit that.
func outlastJobControl() { signal.Notify(make(chan os.Signal, 1), syscall.SIGTTIN, syscall.SIGTTOU) }
