package process

import (
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	zombie             = 5   // SZOMB
	leaderWithTerminal = 0x3 // EPROC_CTTY and EPROC_SLEADER
)

func inspect(pid int) (Process, error) {
	// The slice form tells a missing process, which has no row, from a failure.
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil {
		return Process{}, err
	}
	if len(rows) == 0 || rows[0].Proc.P_stat == zombie {
		return Process{}, ErrGone
	}
	row := rows[0]
	born := uint64(row.Proc.P_starttime.Nano()) // wall-clock time, stored once at the fork
	return Process{
		ID:           ID{PID: pid, Start: strconv.FormatUint(born, 10)},
		Parent:       int(row.Eproc.Ppid),
		Name:         unix.ByteSliceToString(row.Proc.P_comm[:]),
		OwnsTerminal: row.Eproc.Flag&leaderWithTerminal == leaderWithTerminal,
		born:         born,
	}, nil
}

func environment(pid int) ([]string, error) {
	block, err := unix.SysctlRaw("kern.procargs2", pid)
	_, variables := parseProcargs(block)
	return variables, err
}

func arguments(pid int) ([]string, error) {
	block, err := unix.SysctlRaw("kern.procargs2", pid)
	words, _ := parseProcargs(block)
	return words, err
}
