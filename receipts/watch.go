package receipts

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

// blindPoll stands in for notifications when the system has none left to give.
const blindPoll = 100 * time.Millisecond

// Watcher wakes a process when folders change. Add a folder before reading it, or a change can slip between.
type Watcher struct {
	notifier *fsnotify.Watcher // nil when the system refused one
	changed  chan struct{}
	done     chan struct{}
	blind    atomic.Bool
	quiet    sync.Map // folders that have not changed since Stirred last looked
}

// Watch watches the files directly in each of dirs.
func Watch(dirs ...string) *Watcher {
	w := &Watcher{changed: make(chan struct{}, 1), done: make(chan struct{})}
	if notifier, err := fsnotify.NewWatcher(); err == nil {
		w.notifier = notifier
		go w.relay()
	}
	for _, dir := range dirs {
		w.Add(dir)
	}
	return w
}

// Add watches one more folder. Adding one twice is harmless.
func (w *Watcher) Add(dir string) {
	if (w.notifier == nil || w.notifier.Add(dir) != nil) && !w.blind.Swap(true) {
		go w.poll()
	}
}

// Remove stops watching a folder.
func (w *Watcher) Remove(dir string) {
	w.quiet.Delete(dir)
	if w.notifier != nil {
		_ = w.notifier.Remove(dir) // fails only when it is not watched
	}
}

// Stirred reports whether a watched folder may have changed since it was last asked about.
func (w *Watcher) Stirred(dir string) bool {
	_, quiet := w.quiet.Swap(dir, true)
	return !quiet || w.blind.Load()
}

// Changed receives once after any number of changes.
func (w *Watcher) Changed() <-chan struct{} { return w.changed }

// Wait returns at the next change, or after patience: the death of a process changes no file.
func (w *Watcher) Wait(ctx context.Context, patience time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-w.changed:
	case <-time.After(patience):
	}
	return nil
}

// Close stops watching. It does not wait for the system, which on Linux takes several milliseconds.
func (w *Watcher) Close() {
	close(w.done)
	if w.notifier != nil {
		go func() { _ = w.notifier.Close() }()
	}
}

func (w *Watcher) wake() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *Watcher) relay() {
	for {
		select {
		case <-w.done:
			return
		case event := <-w.notifier.Events:
			w.quiet.Delete(filepath.Dir(event.Name))
		case <-w.notifier.Errors: // an overflow: anything may have changed
			w.quiet.Clear()
		}
		w.wake()
	}
}

func (w *Watcher) poll() {
	for {
		select {
		case <-w.done:
			return
		case <-time.After(blindPoll):
			w.wake()
		}
	}
}
