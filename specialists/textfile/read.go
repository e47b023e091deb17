// Package textfile reads text as people save it, and makes agents' text safe to show.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orca-delegate/receipts/problem"
)

// Read returns the text of a file of at most limit bytes. See ReadFrom.
// The error for a missing file matches fs.ErrNotExist.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", unreadable(path, err)
	}
	defer file.Close() //nolint:errcheck // only read
	return ReadFrom(file, path, limit)
}

// ReadFrom returns at most limit bytes of UTF-8, or of UTF-16 with a byte-order mark, as text.
// The mark is dropped; line ends stay as they are. name is for messages.
func ReadFrom(reader io.Reader, name string, limit int64) (string, error) {
	saved, err := io.ReadAll(io.LimitReader(reader, limit+1))
	if err != nil {
		return "", unreadable(name, err)
	}
	if int64(len(saved)) > limit {
		return "", problem.Input("too_large", "%s is over the limit of %s; shorten or split it", name, Size(limit))
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(saved))
	if err != nil {
		return "", unreadable(name, err)
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", notText(name, text[:at], "a NUL byte (a binary file, or UTF-16 without a byte-order mark)")
	}
	// A replacement character is damage unless the file spelled it out in valid UTF-8.
	if at := strings.IndexRune(text, utf8.RuneError); at >= 0 && !utf8.Valid(saved) {
		return "", notText(name, text[:at], "bytes that are not valid UTF-8 or UTF-16")
	}
	return text, nil
}

// Size writes a number of bytes for people.
func Size(bytes int64) string {
	switch {
	case bytes >= 1<<20:
		return fmt.Sprintf("%.4g MiB", float64(bytes*10>>20)/10)
	case bytes >= 1<<10:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

func unreadable(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return problem.Input("file_unreadable", "cannot read %s: %w", name, err)
}

func notText(name, before, found string) error {
	return problem.Input("not_text", "%s:%d: found %s; save the file as UTF-8", name, 1+strings.Count(before, "\n"), found)
}
