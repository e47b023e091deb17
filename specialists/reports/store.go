package reports

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"orca-delegate/receipts/problem"
)

// MaxText is how much of an answer a Report holds in Text. A longer one is whole at Path.
const MaxText = 8 << 20

// AnswerName is the file in a report's folder that holds the whole final answer.
const AnswerName = "report.md"

const (
	formatVersion = 1
	manifestName  = "report.json"
	earlierName   = "earlier.md"
	filesName     = "files"
	lockName      = "report.lock"
)

// Draft is a report before it is stored.
type Draft struct {
	Report             // Text is the whole final answer
	Earlier   string   // the turn's earlier assistant text
	Workspace string   // where files may come from; empty means none do
	Attached  []string // files and folders that the specialist attached
}

// manifest is a stored report. Its paths are relative to its folder, so that the folder can move.
type manifest struct {
	Version       int    `json:"version"`
	EarlierDigest string `json:"earlier_digest,omitempty"`
	Report
}

// Save stores a draft in dir, with the files that it attaches or refers to. The first Save to finish
// is final: a repeat, from any process, returns that report.
func Save(dir string, draft Draft) (Report, error) {
	if err := store(dir, draft); err != nil {
		return Report{}, problem.Failed("report_not_saved", "cannot save the report in %s: %w", dir, err).Then("doctor")
	}
	return Load(dir)
}

func store(dir string, draft Draft) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, lockName))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // the lock ends with its descriptor
	if _, err := os.Stat(filepath.Join(dir, manifestName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Without a manifest, whatever is here was left by a Save that died.
	for _, name := range []string{AnswerName, earlierName, filesName, manifestName + partialSuffix} {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	stored, err := writeContent(dir, draft)
	if err != nil {
		return err
	}
	encoded, err := json.MarshalIndent(stored, "", "  ")
	if err != nil {
		return err
	}
	// The manifest comes last: once it exists, everything that it names is on disk.
	pending := filepath.Join(dir, manifestName+partialSuffix)
	if _, err := writeNew(pending, strings.NewReader(string(encoded)), 0o600); err != nil {
		return err
	}
	if err := robustio.Rename(pending, filepath.Join(dir, manifestName)); err != nil {
		return err
	}
	return cmp.Or(syncFolder(dir), syncFolder(filepath.Dir(dir)))
}

func writeContent(dir string, draft Draft) (manifest, error) {
	stored := manifest{Version: formatVersion, Report: draft.Report}
	answer, err := writeNew(filepath.Join(dir, AnswerName), strings.NewReader(draft.Text), 0o600)
	if err != nil {
		return stored, err
	}
	stored.Text, stored.Omitted, stored.Path, stored.Bytes, stored.Digest = "", 0, AnswerName, answer.Bytes, answer.Digest
	stored.EarlierPath = ""
	if draft.Earlier != "" {
		earlier, err := writeNew(filepath.Join(dir, earlierName), strings.NewReader(draft.Earlier), 0o600)
		if err != nil {
			return stored, err
		}
		stored.EarlierPath, stored.EarlierDigest = earlierName, earlier.Digest
	}
	files, skipped, gaps := collect(draft, filepath.Join(dir, filesName))
	for i := range files {
		files[i].Copy = filesName + filepath.ToSlash(strings.TrimPrefix(files[i].Copy, filepath.Join(dir, filesName)))
	}
	stored.Files = append([]File{}, files...)
	stored.Skipped = slices.Concat(draft.Skipped, skipped)
	stored.Gaps = slices.Concat(draft.Gaps, gaps)
	if strings.TrimSpace(draft.Text+draft.Summary) == "" && len(files) == 0 && len(stored.Gaps) == 0 {
		stored.Gaps = []Gap{{GapMissing, "the turn ended as " + draft.Ending + " with no final answer"}}
		if draft.Ending == "completed" {
			stored.Gaps = []Gap{{GapEmpty, "the turn completed with an empty final answer"}}
		}
	}
	return stored, nil
}

// Load reads the report in dir. A stored file that is gone or no longer matches its digest is named in Gaps.
// If no report was saved there, the problem is report_missing, and matches fs.ErrNotExist.
func Load(dir string) (Report, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Report{}, err
	}
	encoded, err := os.ReadFile(filepath.Join(dir, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return Report{}, problem.Failed("report_missing", "no report has been saved: %w", err)
	}
	var stored manifest
	if err == nil {
		err = json.Unmarshal(encoded, &stored)
	}
	if stored.Version > formatVersion {
		return Report{}, problem.Failed("report_unreadable", "the report in %s has a newer format; upgrade orca-delegate", dir)
	}
	if err != nil {
		return Report{}, problem.Failed("report_unreadable", "cannot read the report in %s: %w; its text is in %s", dir, err, AnswerName)
	}
	report := stored.Report
	report.Path = filepath.Join(dir, AnswerName)
	text := prefix{room: MaxText + 1}
	report.verify(report.Path, report.Digest, &text)
	report.Text = text.String()
	if report.EarlierPath != "" {
		report.EarlierPath = filepath.Join(dir, earlierName)
		report.verify(report.EarlierPath, stored.EarlierDigest, io.Discard)
	}
	for i, file := range report.Files {
		report.Files[i].Copy = filepath.Join(dir, file.Copy)
		report.verify(report.Files[i].Copy, file.Digest, io.Discard)
	}
	return report.Preview(MaxText), nil
}

func (r *Report) verify(path, want string, content io.Writer) {
	if got, err := digestFile(path, content); err != nil {
		r.Gaps = append(r.Gaps, Gap{GapMissing, err.Error()})
	} else if got != want {
		r.Gaps = append(r.Gaps, Gap{GapAltered, path + " has changed since it was saved"})
	}
}

// Export copies the report into dir, and returns it with its paths there. Nothing in dir is overwritten:
// a name that is taken gets a number, unless its file is the same already.
func (r Report) Export(dir string) (Report, error) {
	exported, err := r.export(dir)
	if err != nil {
		return Report{}, problem.Failed("export_failed", "cannot export the report to %s: %w; the stored report is unchanged", dir, err)
	}
	return exported, nil
}

func (r Report) export(dir string) (Report, error) {
	dir, err := filepath.Abs(dir)
	place := func(source, name string) string {
		if err != nil || source == "" {
			return ""
		}
		var copied File
		copied, err = copyItem(item{folder: filepath.Dir(source), source: filepath.Base(source), name: name}, dir)
		return copied.Copy
	}
	r.Path, r.EarlierPath = place(r.Path, AnswerName), place(r.EarlierPath, earlierName)
	r.Files = slices.Clone(r.Files)
	for i, file := range r.Files {
		r.Files[i].Copy = place(file.Copy, filesName+"/"+file.Path)
	}
	return r, err
}

// prefix keeps the start of what is written to it.
type prefix struct {
	strings.Builder
	room int
}

func (p *prefix) Write(data []byte) (int, error) {
	p.Builder.Write(data[:min(len(data), p.room-p.Len())])
	return len(data), nil
}
