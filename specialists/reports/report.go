// Package reports keeps what an assignment produced, whole and unchanged, with the files and the revision it is about.
package reports

import (
	"fmt"
	"os"
	"slices"
	"unicode/utf8"

	"orca-delegate/receipts/problem"
)

// Report is what an assignment produced. Save fills Text's companions, Files and Skipped; the rest is the caller's.
type Report struct {
	Specialist string   `json:"specialist,omitempty"`
	Assignment int      `json:"assignment,omitempty"` // from 1
	Ending     string   `json:"ending"`
	Status     string   `json:"status,omitempty"` // the specialist's own word: one of Statuses
	Verdict    string   `json:"verdict,omitempty"`
	Summary    string   `json:"summary,omitempty"`
	Superseded []string `json:"superseded,omitempty"` // statuses that it gave earlier in the turn
	Blockers   []string `json:"blockers,omitempty"`   // its questions that got no answer
	Error      string   `json:"error,omitempty"`

	Text        string `json:"text"`              // the final answer, or its start when Omitted is set
	Omitted     int64  `json:"omitted,omitempty"` // bytes of the answer that are only at Path
	Path        string `json:"path"`              // the whole final answer
	Bytes       int64  `json:"bytes"`
	Digest      string `json:"digest"`
	EarlierPath string `json:"earlier_path,omitempty"` // what the specialist wrote before its final answer

	Files   []File    `json:"files"`
	Skipped []Skipped `json:"skipped,omitempty"`
	Changed []Change  `json:"changed,omitempty"`
	Refused []string  `json:"refused,omitempty"` // paths outside its scope that its file tools tried to write
	Checks  []Check   `json:"checks,omitempty"`
	Gaps    []Gap     `json:"gaps,omitempty"`

	Conversation string   `json:"conversation,omitempty"`
	Turn         string   `json:"turn,omitempty"`
	Task         string   `json:"task,omitempty"`
	Dispatch     string   `json:"dispatch,omitempty"`
	Revision     Revision `json:"revision,omitzero"`
	Model        string   `json:"model,omitempty"`
	Effort       string   `json:"effort,omitempty"`
	Tokens       int64    `json:"tokens,omitempty"`
	Cost         float64  `json:"cost,omitempty"` // US dollars
}

// File is a file and the copy that we made of it.
type File struct {
	Path   string `json:"path"` // relative to the workspace, with slashes
	Copy   string `json:"copy"`
	Digest string `json:"digest"`
	Bytes  int64  `json:"bytes"`
}

// Skipped is a file that was named and not copied.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Check is a check's last verdict. A checks.Verdict converts to it.
type Check struct {
	Name       string `json:"name"`
	Command    string `json:"command,omitempty"`
	Judge      string `json:"judge,omitempty"`
	Passed     bool   `json:"passed"`
	ExitStatus int    `json:"exit_status"`
	Error      string `json:"error,omitempty"`
	Output     string `json:"output,omitempty"`
	Round      int    `json:"round,omitempty"`
	Revision   string `json:"revision,omitempty"`
}

// Gap is a way in which a report falls short.
type Gap struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
}

// The kinds of gap.
const (
	GapMissing   = "missing"   // the answer, or a file that was attached, is not there
	GapEmpty     = "empty"     // the turn completed and said nothing
	GapCut       = "cut"       // the answer stops early, as at the model's output limit
	GapAmbiguous = "ambiguous" // it is unclear which answer or status counts
	GapAltered   = "altered"   // a stored file no longer matches its digest
	GapConflict  = "conflict"  // another process works in the same conversation
)

// Preview returns the report with at most limit bytes of the answer in Text, followed by
// how much is missing and where the whole is.
func (r Report) Preview(limit int) Report {
	held := r.Text
	if r.Omitted > 0 {
		held = held[:min(int64(len(held)), r.Bytes-r.Omitted)]
	}
	if len(held) <= limit {
		return r
	}
	end := max(limit, 0)
	for end > 0 && !utf8.RuneStart(held[end]) {
		end--
	}
	r.Omitted = max(r.Bytes, int64(len(held))) - int64(end)
	r.Text = held[:end] + fmt.Sprintf("\n\n[%d more bytes are not shown; the whole report is in %s]", r.Omitted, r.Path)
	return r
}

// Whole returns the whole final answer, however long.
func (r Report) Whole() (string, error) {
	if r.Omitted == 0 {
		return r.Text, nil
	}
	text, err := os.ReadFile(r.Path)
	if err != nil {
		return "", problem.Failed("report_unreadable", "cannot read the report: %w", err)
	}
	return string(text), nil
}

// ChecksFailed reports whether the last verdict of any check is a failure.
func (r Report) ChecksFailed() bool {
	return slices.ContainsFunc(r.Checks, func(check Check) bool { return !check.Passed })
}
