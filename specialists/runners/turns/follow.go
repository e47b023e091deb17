package turns

import (
	"errors"
	"time"

	"github.com/fsnotify/fsnotify"

	"orca-delegate/specialists/runners"
)

const (
	// No agent reports its trust, login or update screen, so silence is the only sign of one.
	// Codex takes up to 10 s to look at its queue.
	patience = 15 * time.Second

	untilWatched = 20 * time.Millisecond // a transcript is named before it exists
	whileAtWork  = 500 * time.Millisecond
	whileIdle    = 5 * time.Second
)

// ErrNotYet is what Send returns to keep the prompt held. Send is called again shortly.
var ErrNotYet = errors.New("the agent cannot take a prompt yet")

// follow reads the transcript as it grows, until the session is over. Polling backs up the file's events.
func (s *Session) follow() {
	var transcript fileWatch
	defer transcript.close()
	var looked time.Time
	for {
		s.mu.Lock()
		if s.over {
			s.mu.Unlock()
			return
		}
		_, records := s.agent.(Recorder)
		path := s.book.Conversation.Transcript
		unwatched := records && path != "" && !transcript.watch(path)
		s.catchUp()
		if s.atWork() && time.Since(looked) >= whileAtWork {
			s.look()
			looked = time.Now()
		}
		s.advance()
		pause := whileIdle
		if s.atWork() && unwatched {
			pause = untilWatched
		} else if s.atWork() {
			pause = whileAtWork
		}
		s.mu.Unlock()

		select {
		case <-transcript.events:
		case <-transcript.errors:
		case <-s.wake:
		case <-time.After(pause):
		}
	}
}

func (s *Session) atWork() bool {
	return s.process != nil && (s.book.open != nil || s.book.busy || s.book.question != "")
}

func (s *Session) look() {
	b := &s.book
	if watcher, ok := s.agent.(Watcher); ok && !s.replacing {
		watcher.Look(b)
	}
	if controller := s.controller(); controller != nil && b.Running() && b.open.cancelled {
		controller.Abort(b) // the first may have come before there was anything to stop
	}
	if !s.awaited.IsZero() && time.Since(s.awaited) > patience && b.question == "" {
		s.awaited = time.Time{}
		if b.starting || b.open != nil && b.open.stage == sent && !b.busy {
			b.Stalled(s.runner.Traits().Name + " has not begun. Its tab may show a trust, login or update dialog; the work goes on once that is answered. If it is at work there, our hooks are turned off.")
		}
	}
}

// Stalled notes that a prompt cannot start until a person acts. Unlike a dialog's Block, the start ends it.
func (b *Book) Stalled(question string) {
	if !b.Launch.Headless {
		b.observe(runners.Blocked{Question: question})
	}
}

// Up notes that a program which was started with no message is idle.
func (b *Book) Up() {
	if b.starting {
		b.Idle()
	}
}

// fileWatch watches one file at a time. Its zero value watches nothing.
type fileWatch struct {
	watcher *fsnotify.Watcher
	path    string
	events  <-chan fsnotify.Event
	errors  <-chan error
}

// watch reports false only while the file is missing: where the system has no watch to spare, polling does.
func (w *fileWatch) watch(path string) bool {
	if path == w.path {
		return true
	}
	if size(path) == 0 {
		return false
	}
	w.close()
	*w = fileWatch{path: path}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		w.watcher, w.events, w.errors = watcher, watcher.Events, watcher.Errors
		_ = watcher.Add(path)
	}
	return true
}

func (w *fileWatch) close() {
	if w.watcher != nil {
		_ = w.watcher.Close()
	}
}
