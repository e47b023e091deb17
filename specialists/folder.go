package specialists

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

const (
	logSuffix    = ".jsonl"
	launchPrefix = "launch-"
	duePrefix    = "due-"
)

// Folder is where the journal keeps one specialist. Its logs share one lock.
type Folder struct {
	Dir string
}

// FolderOf returns the folder of the specialist with this id.
func FolderOf(journal *receipts.Journal, id string) Folder {
	return Folder{journal.Path("specialists", id)}
}

func (f Folder) path(names ...string) string { return filepath.Join(f.Dir, filepath.Join(names...)) }

// SpecialistLog holds who the specialist is.
func (f Folder) SpecialistLog() receipts.Log[Specialist] {
	return receipts.Log[Specialist]{Path: f.path("specialist" + logSuffix)}
}

// LaunchLog holds one life of its host.
func (f Folder) LaunchLog(number int) receipts.Log[Launch] {
	return receipts.Log[Launch]{Path: f.path(launchPrefix + strconv.Itoa(number) + logSuffix)}
}

// AssignmentLog holds one assignment.
func (f Folder) AssignmentLog(number int) receipts.Log[Assignment] {
	return receipts.Log[Assignment]{Path: f.path(strconv.Itoa(number) + logSuffix)}
}

// HostLease is held by the specialist's host for as long as it lives.
func (f Folder) HostLease() receipts.Lease { return receipts.Lease{Path: f.path(".host")} }

// StateDir is the runner's. Nobody watches it, so what changes often goes there.
func (f Folder) StateDir() string { return f.path("state") }

// InboxDir holds the files that the owner sent.
func (f Folder) InboxDir() string { return f.path("inbox") }

// ReportDir holds an assignment's report.
func (f Folder) ReportDir(number int) string { return f.path("reports", strconv.Itoa(number)) }

// The texts that belong to an assignment. Each steer has one too, named by its id.
const (
	BriefText    = "brief"
	HeaderText   = "header"
	PreambleText = "preamble"
)

// TextPath is the file of one of an assignment's texts.
func (f Folder) TextPath(number int, kind string) string {
	return f.path("briefs", strconv.Itoa(number)+"."+kind+".md")
}

func (f Folder) duePath(number int) string { return f.path(duePrefix + strconv.Itoa(number)) }

// Prompt assembles what the agent gets for an assignment.
func (f Folder) Prompt(a *Assignment) (runners.Prompt, error) {
	prompt := runners.Prompt{ID: filepath.Base(f.Dir) + "-" + strconv.Itoa(a.Number)}
	brief, err := os.ReadFile(f.TextPath(a.Number, BriefText))
	if err != nil {
		return prompt, err
	}
	prompt.Brief = string(brief)
	var header []string
	for _, kind := range []string{PreambleText, HeaderText} {
		text, err := os.ReadFile(f.TextPath(a.Number, kind))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return prompt, err
		}
		header = append(header, string(text))
	}
	prompt.Header = textfile.Paragraphs(header...)
	return prompt, nil
}

// Mutate makes one of an assignment's mutations in Orca under a request id that is journaled first, so whoever
// repeats the mutation repeats the id. When Orca has lost track of that id, the id is dropped: the caller must
// look at what happened before it tries again.
func (f Folder) Mutate(number int, purpose string, call func(requestID string) error) error {
	log := f.AssignmentLog(number)
	a, err := log.Update(func(a Assignment) (*Assignment, error) {
		if a.Requests[purpose] != "" {
			return nil, nil
		}
		return &Assignment{Requests: map[string]string{purpose: orcaclient.NewRequestID()}}, nil
	})
	if err != nil {
		return err
	}
	if err = call(a.Requests[purpose]); orcaclient.CodeOf(err) == "operation_unknown" {
		return errors.Join(err, log.Append(Assignment{Requests: map[string]string{purpose: ""}}))
	}
	return err
}

// PublishActivity tells readers what the agent is doing.
func (f Folder) PublishActivity(activity Activity) error { return publish(f.activityPath(), activity) }

// PublishProgress tells readers how far the turn is.
func (f Folder) PublishProgress(progress Progress) error { return publish(f.progressPath(), progress) }

func (f Folder) activityPath() string { return f.path("activity.json") }
func (f Folder) progressPath() string { return filepath.Join(f.StateDir(), "progress.json") }

func publish(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return receipts.Publish(path, content)
}

// published reads what publish wrote. These files are not durable, so a missing or empty one says nothing.
func published[T any](path string) (value T) {
	if content, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(content, &value)
	}
	return value
}
