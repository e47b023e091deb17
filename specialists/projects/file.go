package projects

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

const (
	maxBoard    = 8 << 20
	draftSuffix = ".draft"
	utf8Mark    = "\uFEFF"
)

// Path is where a project's board is, relative to the checkout.
func Path(project string) string { return "projects/" + project + "/board.md" }

// IsBoard reports whether a path relative to the checkout is one that Update writes.
func IsBoard(relative string) bool {
	board, _ := path.Match(Path("*"), relative)
	draft, _ := path.Match(Path("*")+draftSuffix, relative)
	return board || draft
}

// Update edits a project's board atomically, under a lock in lockDir. No link leads it out of the checkout.
func Update(lockDir, checkout, project string, edit func(*Board)) error {
	err := receipts.InFolder(lockDir, func(receipts.Held) error {
		root, err := os.OpenRoot(checkout)
		if err != nil {
			return err
		}
		return errors.Join(rewrite(root, project, edit), root.Close())
	})
	if err != nil {
		return problem.Failed("board_unwritable", "cannot update %s: %w. Make it a plain file inside the checkout", Path(project), err)
	}
	return nil
}

func rewrite(root *os.Root, project string, edit func(*Board)) error {
	name, mode := Path(project), fs.FileMode(0o644)
	var stored []byte
	switch info, err := root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() > maxBoard:
		return errors.New("it is a link, a folder, or over " + textfile.Size(maxBoard))
	default:
		mode = info.Mode().Perm()
		if stored, err = root.ReadFile(name); err != nil {
			return err
		}
	}
	text, err := textfile.ReadFrom(bytes.NewReader(stored), name, maxBoard)
	if err != nil {
		return err
	}
	board := parse(project, text)
	edit(board)
	edited := board.String()
	if edited == text {
		return nil
	}
	if bytes.HasPrefix(stored, []byte(utf8Mark)) {
		edited = utf8Mark + edited
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	_ = root.Remove(name + draftSuffix) // of a writer that was killed
	draft, err := root.OpenFile(name+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = draft.WriteString(edited)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return root.Rename(name+draftSuffix, name)
}
