package sandbox

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// listProcesses returns the living processes, and marks those whose environment holds variable.
func listProcesses(variable string) []process {
	table, _ := exec.Command("/bin/ps", "-xEww", "-o", "pid=,ppid=,state=,command=").Output()
	var all []process
	for line := range strings.Lines(string(table)) {
		p, state := process{inBox: slices.Contains(strings.Fields(line), variable)}, ""
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &state); err == nil && state[0] != 'Z' {
			all = append(all, p)
		}
	}
	return all
}
