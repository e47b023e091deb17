// Package receipts is the journal: private files that many short-lived processes share.
// A write is durable before it returns, and a process may be killed at any instruction.
package receipts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"orca-delegate/receipts/problem"
)

// Format is the version of the journal's layout and records.
const Format = 1

// HomeVariable moves the journal, the cache and the user's configuration.
const HomeVariable = "ORCA_DELEGATE_HOME"

// Journal is one user's journal.
type Journal struct {
	Home string
}

// DefaultHome is where the journal lives when HomeVariable is unset. It depends on nothing but the user's
// home folder, so that every tab, editor and agent finds the same one.
func DefaultHome(userHome string) string { return filepath.Join(userHome, ".orca-delegate") }

// Open checks the format and creates nothing: a journal that does not exist yet is an empty one.
func Open(home string) (*Journal, error) {
	journal := &Journal{Home: home}
	stored, err := os.ReadFile(journal.Path("format"))
	if errors.Is(err, fs.ErrNotExist) {
		return journal, nil
	}
	if err != nil {
		return nil, unusable(err)
	}
	if format := strings.TrimSpace(string(stored)); format != strconv.Itoa(Format) {
		return nil, problem.Failed("journal_format",
			"the journal in %s has format %.20q and this release reads %d; it was left untouched. Upgrade orca-delegate",
			home, format, Format).Then("--version")
	}
	return journal, nil
}

// Path joins names below the journal's folder.
func (j *Journal) Path(names ...string) string {
	return filepath.Join(j.Home, "journal", filepath.Join(names...))
}

// Lock creates the journal if need be and takes its store-wide lock, which orders decisions that span folders.
// Hold it briefly, and take it before any folder's lock.
func (j *Journal) Lock() (unlock func(), err error) {
	if err := MakeFolder(j.Path()); err != nil {
		return nil, err
	}
	if unlock, err = lockFolder(j.Path()); err != nil {
		return nil, err
	}
	if _, missing := os.Stat(j.Path("format")); missing != nil {
		if err := WriteFile(j.Path("format"), []byte(strconv.Itoa(Format)+"\n")); err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

func unusable(err error) error {
	return problem.Failed("journal_unusable",
		"cannot use the journal: %w. Free some space, fix the permissions, or set %s to a folder that you can write",
		err, HomeVariable).Then("doctor")
}
