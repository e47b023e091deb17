package receipts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/rogpeppe/go-internal/robustio"
)

// MakeFolder durably creates a private folder and its parents.
func MakeFolder(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := MakeFolder(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return unusable(err)
	}
	return syncFolder(filepath.Dir(dir))
}

// WriteFile durably replaces a file, creating its folder. Readers see the old content or the new.
func WriteFile(path string, content []byte) error {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := replace(path, content, true); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// Publish replaces a file that need not survive a power cut, such as the progress of a running turn.
func Publish(path string, content []byte) error { return replace(path, content, false) }

func replace(path string, content []byte, durable bool) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return unusable(err)
	}
	err = guarded(path, content, func(part []byte) error {
		written, err := draft.Write(part)
		if err == nil && durable {
			err = draft.Sync()
		}
		if err = errors.Join(err, draft.Close()); err != nil || written < len(content) {
			return err
		}
		return robustio.Rename(draft.Name(), path)
	})
	if err != nil {
		_ = os.Remove(draft.Name()) // best effort: nothing reads drafts
		return unusable(err)
	}
	return nil
}

// Names lists a folder in order of name. A missing folder is empty.
func Names(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unusable(err)
	}
	names := make([]string, 0, len(entries))
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

func syncFolder(dir string) error {
	if runtime.GOOS == "windows" { // folders cannot be synced there; NTFS journals their entries
		return nil
	}
	folder, err := os.Open(dir)
	if err == nil {
		err = errors.Join(folder.Sync(), folder.Close())
	}
	if err != nil {
		return unusable(err)
	}
	return nil
}
