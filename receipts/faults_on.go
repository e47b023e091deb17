//go:build faults

package receipts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// This file is only in the binary that the fault campaign builds. The folder in faultsVariable holds:
//
//	armed/NAME   "MODE SKIP WORD…": a process whose command line has every WORD lets SKIP writes pass, and breaks the next
//	sprung/NAME  the same file afterwards, with a second line that says which write it broke
//	clock        a duration to add to the time; so is clockVariable, for one process
const (
	faultsVariable = "ORCA_DELEGATE_FAULTS"
	clockVariable  = "ORCA_DELEGATE_CLOCK"
)

// fullFor is how long the disk stays full for the process that found it so.
const fullFor = 200 * time.Millisecond

var traps struct {
	sync.Mutex
	passed    map[string]int
	fullUntil time.Time
}

// guarded makes one write to the journal, unless a trap springs on it.
func guarded(path string, content []byte, write func([]byte) error) error {
	half := content[:len(content)/2]
	switch spring(path, content) {
	case "before":
	case "torn":
		_ = write(half)
	case "after":
		_ = write(content)
	case "full":
		return errors.Join(write(half), syscall.ENOSPC)
	case "unsynced":
		return errors.Join(write(content), syscall.EIO)
	default:
		return write(content)
	}
	self, _ := os.FindProcess(os.Getpid())
	_ = self.Kill()
	select {}
}

func spring(path string, content []byte) (mode string) {
	traps.Lock()
	defer traps.Unlock()
	if time.Now().Before(traps.fullUntil) {
		return "full"
	}
	dir, commandLine := os.Getenv(faultsVariable), strings.Join(os.Args, " ")
	armed, _ := os.ReadDir(filepath.Join(dir, "armed"))
	for _, entry := range armed {
		trap, sprung := filepath.Join(dir, "armed", entry.Name()), filepath.Join(dir, "sprung", entry.Name())
		text, _ := os.ReadFile(trap)
		words := strings.Fields(string(text))
		if len(words) < 3 || slices.ContainsFunc(words[2:], func(word string) bool { return !strings.Contains(commandLine, word) }) {
			continue
		}
		if traps.passed == nil {
			traps.passed = map[string]int{}
		}
		traps.passed[trap]++
		if skip, _ := strconv.Atoi(words[1]); traps.passed[trap] <= skip || os.Rename(trap, sprung) != nil {
			continue
		}
		_ = os.WriteFile(sprung, fmt.Appendf(text, "\n%s %.40q", path, content), 0o600)
		if words[0] == "full" {
			traps.fullUntil = time.Now().Add(fullFor)
		}
		return words[0]
	}
	return ""
}

func clock() time.Time {
	shared, _ := os.ReadFile(filepath.Join(os.Getenv(faultsVariable), "clock"))
	jump, _ := time.ParseDuration(string(shared))
	own, _ := time.ParseDuration(os.Getenv(clockVariable))
	return time.Now().Add(jump + own)
}
