package process

import (
	"encoding/binary"
	"slices"
	"strings"
)

// parseProcargs reads macOS's kern.procargs2: a count of arguments, the executable's path, padding,
// the arguments, then the variables. It builds everywhere so that every system tests it.
func parseProcargs(block []byte) (arguments, variables []string) {
	if len(block) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(block[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(uint64(binary.NativeEndian.Uint32(block)), uint64(len(words)))
	// A program that rewrites its title leaves empty words, so those do not end the list.
	return words[:count], slices.DeleteFunc(words[count:], func(word string) bool { return !strings.Contains(word, "=") })
}
