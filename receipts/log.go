package receipts

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"orca-delegate/receipts/problem"
)

// Log is an append-only file of JSON lines. Each line is a T with only its new facts set, and the state is
// all lines decoded in order into one T. So a field of T that can go back to its zero value needs a pointer
// or no omitempty. The logs of one folder share one lock.
type Log[T any] struct {
	Path string
}

// Read returns the state, which is the zero T for a log that does not exist. It takes no lock.
func (l Log[T]) Read() (T, error) {
	state, _, err := l.read()
	return state, err
}

// read also returns where the last whole line ends. What follows it was torn by a crash, and never acknowledged.
func (l Log[T]) read() (state T, end int, err error) {
	content, err := os.ReadFile(l.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return state, 0, unusable(err)
	}
	end = bytes.LastIndexByte(content, '\n') + 1
	number := 0
	for line := range bytes.Lines(content[:end]) {
		number++
		if err := json.Unmarshal(line, &state); err != nil {
			return state, 0, problem.Failed("journal_damaged",
				"line %d of %s is damaged (%w); nothing was changed. Restore the file, or remove that line", number, l.Path, err).Then("doctor")
		}
	}
	return state, end, nil
}

// Append adds facts whatever the state is.
func (l Log[T]) Append(facts T) error {
	_, err := l.Update(func(T) (*T, error) { return &facts, nil })
	return err
}

// Update shows decide the state under the folder's lock, appends the facts that it returns, if any, and returns
// the new state. decide may read other logs of the folder, but not write them.
func (l Log[T]) Update(decide func(T) (*T, error)) (state T, err error) {
	err = InFolder(filepath.Dir(l.Path), func(held Held) error {
		state, err = l.UpdateHeld(held, decide)
		return err
	})
	return state, err
}

// UpdateHeld is Update for a caller that holds the folder's lock, to write several logs in one decision.
func (l Log[T]) UpdateHeld(_ Held, decide func(T) (*T, error)) (T, error) {
	state, end, err := l.read()
	if err != nil {
		return state, err
	}
	facts, err := decide(state)
	if err != nil || facts == nil {
		return state, err
	}
	line, err := json.Marshal(facts)
	if err != nil {
		return state, err
	}
	if err := appendLine(l.Path, int64(end), append(line, '\n')); err != nil {
		return state, err
	}
	slog.Debug("journaled", "log", l.Path, "bytes", len(line))
	return state, json.Unmarshal(line, &state)
}

// AppendHeld is Append for a caller that holds the folder's lock.
func (l Log[T]) AppendHeld(held Held, facts T) error {
	_, err := l.UpdateHeld(held, func(T) (*T, error) { return &facts, nil })
	return err
}

func appendLine(path string, end int64, line []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return unusable(err)
	}
	if err = file.Truncate(end); err == nil { // a torn line would spoil this one
		err = guarded(path, line, func(line []byte) error {
			_, err := file.WriteAt(line, end)
			return errors.Join(err, file.Sync())
		})
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return unusable(err)
	}
	if end == 0 {
		return syncFolder(filepath.Dir(path))
	}
	return nil
}
