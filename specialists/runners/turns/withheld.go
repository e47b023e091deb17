package turns

import (
	"os"
	"path/filepath"
	"strings"

	"orca-delegate/specialists/runners"
)

// An agent's own queue can outlive it, as Codex's does. So a message is marked on disk for as long as it may lie there,
// and a later session withholds it: its assignment has had its ending.
const queuedSuffix = ".queued"

func (m *Message) markQueued() error { return os.WriteFile(m.queuedPath(), nil, 0o600) }

// unmarkQueued may fail: a message that has run does not come again.
func (m *Message) unmarkQueued() { _ = os.Remove(m.queuedPath()) }

func (m *Message) queuedPath() string { return filepath.Join(filepath.Dir(m.path), m.ID+queuedSuffix) }

// leftInQueue returns the ids of the messages that earlier sessions sent and never saw start.
func leftInQueue(launch runners.Launch) (ids []string, err error) {
	files, err := os.ReadDir(PromptFolder(launch))
	for _, file := range files {
		if id, queued := strings.CutSuffix(file.Name(), queuedSuffix); queued {
			ids = append(ids, id)
		}
	}
	return ids, err
}
