package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// Start times count from boot, so an identity needs the boot too.
var bootID = sync.OnceValues(func() ([]byte, error) { return os.ReadFile("/proc/sys/kernel/random/boot_id") })

func inspect(pid int) (Process, error) {
	stat, err := readProc(pid, "stat")
	if err != nil {
		return Process{}, err
	}
	found, err := parseStat(stat)
	if err != nil {
		return Process{}, err
	}
	boot, err := bootID()
	found.ID = ID{PID: pid, Start: fmt.Sprintf("%d@%.8s", found.born, boot)}
	return found, err
}

// parseStat reads "pid (name) state ppid …", where the name may hold spaces and brackets.
func parseStat(stat string) (Process, error) {
	const state, parent, session, terminal, started = 0, 1, 3, 4, 19 // fields after the name
	open, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[end+1:])
	if open < 0 || end < open || len(fields) <= started {
		return Process{}, fmt.Errorf("unreadable stat line %q", stat)
	}
	if fields[state] == "Z" || fields[state] == "X" {
		return Process{}, ErrGone
	}
	ppid, parentErr := strconv.Atoi(fields[parent])
	born, bornErr := strconv.ParseUint(fields[started], 10, 64)
	return Process{
		Parent:       ppid,
		Name:         stat[open+1 : end],
		OwnsTerminal: fields[session] == strings.TrimSpace(stat[:open]) && fields[terminal] != "0",
		born:         born,
	}, errors.Join(parentErr, bornErr)
}

func environment(pid int) ([]string, error) { return readWords(pid, "environ") }
func arguments(pid int) ([]string, error)   { return readWords(pid, "cmdline") }

func readWords(pid int, name string) ([]string, error) {
	block, err := readProc(pid, name)
	return strings.Split(strings.TrimSuffix(block, "\x00"), "\x00"), err
}

func readProc(pid int, name string) (string, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return "", ErrGone
	}
	return string(data), err
}
