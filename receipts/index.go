package receipts

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// Hash names a list of strings. Different lists get different names, wherever their parts begin and end.
func Hash(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write([]byte(strconv.Itoa(len(part)) + ":" + part))
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// Pointer is an entry in the journal's index. Looking one up costs the same however long the history is.
type Pointer struct {
	path string
}

// Pointer returns the index entry for a list of strings.
func (j *Journal) Pointer(parts ...string) Pointer {
	return Pointer{j.Path("index", Hash(parts...))}
}

// Get returns the value, or "" when there is none.
func (p Pointer) Get() (string, error) {
	value, err := os.ReadFile(p.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", unusable(err)
	}
	return string(value), nil
}

// Set durably replaces the value.
func (p Pointer) Set(value string) error { return WriteFile(p.path, []byte(value)) }

// Remove deletes the entry.
func (p Pointer) Remove() error { return Unmark(p.path) }

// Mark durably creates an empty file, whose name puts something in the set that its folder stands for.
func Mark(path string) error {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := guarded(path, nil, func([]byte) error { return os.WriteFile(path, nil, 0o600) }); err != nil {
		return unusable(err)
	}
	return syncFolder(filepath.Dir(path))
}

// Unmark removes a mark, if it is there.
func Unmark(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return unusable(err)
	}
	return nil
}
