package receipts

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"orca-delegate/receipts/problem"
)

// Feed is an append-only file of events, one JSON line each. Unlike a Log it remembers how far it has read,
// so an event costs the same however many came before it. It is not safe for concurrent use.
type Feed[T any] struct {
	Path string
	See  func(T) // gets every event once, in order, whoever wrote it
	end  int64
}

// CatchUp shows See the events that are new. It takes no lock.
func (f *Feed[T]) CatchUp() error {
	file, err := os.Open(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return unusable(err)
	}
	content, err := io.ReadAll(io.NewSectionReader(file, f.end, 1<<62))
	if err = errors.Join(err, file.Close()); err != nil {
		return unusable(err)
	}
	for line := range bytes.Lines(content[:bytes.LastIndexByte(content, '\n')+1]) {
		var event T
		if err := json.Unmarshal(line, &event); err != nil {
			return problem.Failed("journal_damaged", "the line at byte %d of %s is damaged (%w); nothing was changed. Restore the file",
				f.end, f.Path, err).Then("doctor")
		}
		f.end += int64(len(line))
		f.See(event)
	}
	return nil
}

// Update catches up under the folder's lock, and appends the event that decide returns, if any.
// then runs afterwards, still under the lock.
func (f *Feed[T]) Update(decide func() (*T, error), then func() error) error {
	return InFolder(filepath.Dir(f.Path), func(Held) error {
		if err := f.CatchUp(); err != nil {
			return err
		}
		event, err := decide()
		if err == nil && event != nil {
			var line []byte
			if line, err = json.Marshal(event); err == nil {
				err = appendLine(f.Path, f.end, append(line, '\n'))
			}
		}
		if err = errors.Join(err, f.CatchUp()); err != nil {
			return err
		}
		return then()
	})
}
