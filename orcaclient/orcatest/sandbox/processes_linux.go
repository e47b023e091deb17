package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// listProcesses returns the living processes, and marks those whose environment holds variable.
func listProcesses(variable string) []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		p, state := process{pid: pid}, ""
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent); err != nil || state == "Z" {
			continue
		}
		environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		p.inBox = bytes.Contains(append([]byte{0}, environ...), []byte("\x00"+variable+"\x00"))
		all = append(all, p)
	}
	return all
}
