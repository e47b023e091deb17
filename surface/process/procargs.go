package process

import (
	"encoding/binary"
	"slices"
	"strings"
)

// procargsEnvironment reads macOS's kern.procargs2: a count of arguments, the executable's path, padding,
// the arguments, then the variables. It builds everywhere so that every system tests it.
func procargsEnvironment(block []byte) []string {
	if len(block) < 4 {
		return nil
	}
	arguments := uint64(binary.NativeEndian.Uint32(block))
	_, rest, _ := strings.Cut(string(block[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	// A program that rewrites its title leaves empty words, so those do not end the list.
	return slices.DeleteFunc(words[min(arguments, uint64(len(words))):], func(word string) bool {
		return !strings.Contains(word, "=")
	})
}
