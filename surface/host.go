package surface

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/surface/process"
)

// host is the kind of machine that a tab runs on, seen from Orca.
type host string

const (
	localHost host = "local"
	sshHost   host = "SSH"
	wslHost   host = "WSL"
)

func (c Caller) host() host {
	switch {
	case c.getenv("ORCA_RELAY_SOCKET_PATH") != "":
		return sshHost
	case c.getenv("WSL_DISTRO_NAME") != "" && c.getenv("ORCA_ORCHESTRATION_COMPATIBILITY_HOST_KIND") == "wsl":
		return wslHost
	}
	return localHost
}

// runs reports whether a terminal with this execution host runs on such a machine.
// Orca calls WSL local, and leaves the host out for a terminal that it knows little of.
func (h host) runs(executionHost string) bool {
	if h == sshHost {
		return strings.HasPrefix(executionHost, "ssh:")
	}
	return executionHost == "" || executionHost == "local"
}

// tabOpener returns the test of whether parent is what opens Orca's tabs on the caller's host.
func (c Caller) tabOpener() func(parent, child process.Process) bool {
	switch c.host() {
	case sshHost:
		socket := c.getenv("ORCA_RELAY_SOCKET_PATH")
		return func(parent, _ process.Process) bool {
			arguments, _ := process.Arguments(parent.PID) // unreadable is the same as no relay
			flag := slices.Index(arguments, "--sock-path")
			return flag >= 0 && flag+1 < len(arguments) && arguments[flag+1] == socket
		}
	case wslHost:
		// WSL's relay also adopts orphans, but those own no terminal.
		return func(parent, child process.Process) bool {
			return child.OwnsTerminal && (parent.Name == "init" || strings.HasPrefix(parent.Name, "Relay("))
		}
	}
	pids := orcaPIDs(c.getenv("ORCA_USER_DATA_PATH"))
	return func(parent, _ process.Process) bool { return slices.Contains(pids, parent.PID) }
}

// orcaPIDs returns the pids of Orca's terminal daemons, one for each protocol version that still has tabs,
// and of its runtime, which opens tabs itself when no daemon starts.
func orcaPIDs(userData string) []int {
	if userData == "" {
		return nil
	}
	records := []string{"orca-runtime.json"}
	entries, _ := os.ReadDir(filepath.Join(userData, "daemon"))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".pid" {
			records = append(records, filepath.Join("daemon", entry.Name()))
		}
	}
	var pids []int
	for _, name := range records {
		var record struct{ PID int }
		if data, err := os.ReadFile(filepath.Join(userData, name)); err == nil && json.Unmarshal(data, &record) == nil {
			pids = append(pids, record.PID)
		}
	}
	return pids
}
