package plugin

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
)

// Installation is what makes orca-delegate available in one host.
type Installation struct {
	Host  string
	Files []InstalledFile
	Then  string // what the user does after installing
}

// InstalledFile is a file that an installation owns, or has a part in. Nil content stands for no file.
type InstalledFile struct {
	Path          string
	With, Without func(old []byte) ([]byte, error)
}

// OwnFile is a file, in a folder of our own, that holds nothing of the user's.
func OwnFile(path string, content []byte) InstalledFile {
	return InstalledFile{
		Path:    path,
		With:    func([]byte) ([]byte, error) { return content, nil },
		Without: func([]byte) ([]byte, error) { return nil, nil },
	}
}

type fileChange struct {
	path    string
	content []byte
}

// command is what repeats an installation or its removal.
func (i Installation) command(remove bool) []string {
	if remove {
		return []string{"install", i.Host, "--remove"}
	}
	return []string{"install", i.Host}
}

func (i Installation) changes(remove bool) (changes []fileChange, err error) {
	for _, file := range i.Files {
		edit := file.With
		if remove {
			edit = file.Without
		}
		old, err := os.ReadFile(file.Path)
		var content []byte
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			content, err = edit(old)
		}
		if err != nil {
			return nil, problem.Input("settings_unreadable", "cannot edit %s, so nothing was changed: %w. Mend the file, and try again", file.Path, err).Then(i.command(remove)...)
		}
		if !bytes.Equal(old, content) {
			changes = append(changes, fileChange{file.Path, content})
		}
	}
	return changes, nil
}

// State reports whether any of it is installed, and whether all of it is as this program would write it.
func (i Installation) State() (installed, current bool, err error) {
	present, err := i.changes(true)
	if err != nil {
		return false, false, err
	}
	missing, err := i.changes(false)
	return len(present) > 0, err == nil && len(missing) == 0, err
}

// Installed is the result of installing or removing.
type Installed struct {
	Host    string   `json:"host"`
	Changed bool     `json:"changed"`
	Files   []string `json:"files"` // those that changed
	Message string   `json:"message"`
}

// Text implements Result.
func (r Installed) Text() string {
	return strings.Join(append([]string{r.Message}, r.Files...), "\n  ")
}

// Apply installs or removes it. Nothing is written unless every file can be edited.
func (i Installation) Apply(remove bool) (Result, error) {
	changes, err := i.changes(remove)
	if err != nil {
		return nil, err
	}
	result := Installed{Host: i.Host, Changed: len(changes) > 0, Files: []string{}}
	for _, change := range changes {
		if err := change.write(); err != nil {
			return nil, problem.Failed("install_failed", "cannot write %s: %w", change.path, err).Then(i.command(remove)...)
		}
		result.Files = append(result.Files, change.path)
	}
	switch {
	case remove && result.Changed:
		result.Message = "removed from " + i.Host
	case remove:
		result.Message = "not installed in " + i.Host
	case result.Changed:
		result.Message = "installed in " + i.Host + ". " + i.Then
	default:
		result.Message = "already installed in " + i.Host + ", and current"
	}
	return result, nil
}

// write keeps a symbolic link, and the file's mode.
func (c fileChange) write() error {
	if c.content == nil {
		err := os.Remove(c.path)
		if folder := filepath.Dir(c.path); filepath.Base(folder) == "orca-delegate" {
			_ = os.Remove(folder) // stays while anything else is in it
		}
		return err
	}
	if _, err := os.Lstat(c.path); errors.Is(err, fs.ErrNotExist) {
		return receipts.WriteFile(c.path, c.content)
	}
	target, err := filepath.EvalSymlinks(c.path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only")
	}
	if err := receipts.WriteFile(target, c.content); err != nil {
		return err
	}
	return os.Chmod(target, info.Mode().Perm())
}
