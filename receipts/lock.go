package receipts

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Held is the evidence that a folder's lock is held.
type Held struct{ _ struct{} }

// InFolder runs work under the lock that a folder's logs share, creating the folder if need be.
func InFolder(dir string, work func(Held) error) error {
	if err := MakeFolder(dir); err != nil {
		return err
	}
	unlock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer unlock()
	return work(Held{})
}

func lockFolder(dir string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return nil, unusable(err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Lease is a lock that a process holds for as long as it works. The system frees it when the holder dies.
type Lease struct {
	Path string
}

// probeTime is how long Take outwaits readers, each of which holds the lock for an instant in Taken.
const probeTime = 250 * time.Millisecond

// Take returns the function that gives the lease back, or nil when somebody else holds it.
func (l Lease) Take() (release func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTime)
	defer cancel()
	release, err = l.Await(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	}
	return release, err
}

// Await takes the lease as soon as it is free.
func (l Lease) Await(ctx context.Context) (release func(), err error) {
	if err := MakeFolder(filepath.Dir(l.Path)); err != nil {
		return nil, err
	}
	lock := flock.New(l.Path)
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, unusable(err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Taken reports whether the holder may be alive. Doubt counts as taken, because unknown is not dead.
func (l Lease) Taken() bool {
	lock := flock.New(l.Path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free {
		_ = lock.Unlock()
	}
	return !free && !errors.Is(err, fs.ErrNotExist)
}
