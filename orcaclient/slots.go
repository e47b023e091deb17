package orcaclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lane is a share of our eight connections. Lanes do not borrow, so no kind of call can starve another.
type lane int

const (
	short   lane = iota // answered at once
	mailbox             // waits for a Run's mail
	slow                // other waits, and work that takes Orca seconds
)

// longestHold bounds one wait, so that a waiter without a slot gets its turn.
const longestHold = 15 * time.Second

// longestPause is how far apart a waiter's tries grow, so that a crowd of waiters leaves a busy Orca its CPU.
const longestPause = 30 * time.Millisecond

func (l lane) width() int { return [...]int{short: 3, mailbox: 3, slow: 2}[l] }

// slots are lock files, shared by all our processes and freed by the system when a holder dies.
type slots struct{ dir string }

// take waits for a slot. Only the holder of the lane's turnstile may take one, so a caller
// that comes straight back for another queues behind one that was waiting.
func (s slots) take(ctx context.Context, l lane) (release func(), err error) {
	pause := longestPause
	if l == short {
		pause = time.Millisecond
	}
	leave, err := lockOne(ctx, pause, filepath.Join(s.dir, fmt.Sprintf("%d-turnstile", l)))
	if err != nil {
		return nil, err
	}
	defer leave()
	paths := make([]string, l.width())
	for i := range paths {
		paths[i] = filepath.Join(s.dir, fmt.Sprintf("%d-%d", l, i))
	}
	return lockOne(ctx, pause, paths...)
}

// lockOne takes whichever of the files is free first.
func lockOne(ctx context.Context, pause time.Duration, paths ...string) (release func(), err error) {
	for ctx.Err() == nil {
		for _, path := range paths {
			lock := flock.New(path)
			held, err := lock.TryLock()
			if errors.Is(err, fs.ErrNotExist) {
				if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
					held, err = lock.TryLock()
				}
			}
			if err != nil {
				return nil, unwritable(err)
			}
			if held {
				return func() { _ = lock.Unlock() }, nil
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
			pause = min(pause+pause/4, longestPause)
		}
	}
	return nil, interrupted(ctx, NotSent)
}
