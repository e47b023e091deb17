// Package briefs drafts an implementer's brief from reports, and proves that a brief still covers them.
// It is deterministic and needs no model.
package briefs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/textfile"
)

// MaxInline is the longest report whose findings a draft spells out. A longer one goes as a file.
const MaxInline = 32 << 10

// A draft records each source on a line of its own, as JSON between these.
const (
	refOpen  = "<!-- orca-delegate source "
	refClose = " -->"
)

// Ref says which report a source is: a specialist's assignment, or a native child's file.
type Ref struct {
	Name       string `json:"name"`
	Assignment int    `json:"assignment,omitempty"`
	File       string `json:"file,omitempty"` // set only for a native child's report
	Child      string `json:"child,omitempty"`
	Turn       string `json:"turn,omitempty"`
	Digest     string `json:"digest,omitempty"`
}

// Source is a whole report, ready to be drafted from or checked against.
type Source struct {
	Ref
	Text      string
	Summary   string   // what the specialist gave to finish, if the text does not hold it
	Path      string   // where the whole text is
	Reference string   // where it came from, in words
	Files     []string // what came with it, in words
	Gaps      []reports.Gap
}

// FromReport makes a source of one of our reports.
func FromReport(report reports.Report) (Source, error) {
	text, err := report.Whole()
	if err != nil {
		return Source{}, err
	}
	source := Source{
		Ref:  Ref{Name: report.Specialist, Assignment: report.Assignment, Digest: report.Digest},
		Text: text, Path: report.Path, Gaps: report.Gaps,
		Reference: describe("assignment", fmt.Sprint(report.Assignment), "ending", report.Ending, "status", report.Status,
			"verdict", report.Verdict, "task", report.Task, "dispatch", report.Dispatch, "conversation", report.Conversation,
			"turn", report.Turn, "revision", report.Revision.String(), "earlier text in", report.EarlierPath),
	}
	// A specialist can put its whole report in the summary that it gives to finish.
	if !strings.Contains(text, report.Summary) {
		source.Summary = report.Summary
	}
	for _, file := range report.Files {
		source.Files = append(source.Files, fmt.Sprintf("%s, kept as %s", file.Path, file.Copy))
	}
	for _, file := range report.Skipped {
		source.Files = append(source.Files, fmt.Sprintf("%s, not kept (%s)", file.Path, file.Reason))
	}
	return source, nil
}

// FromFile makes a source of a native child's report file. child and turn are the caller's own selectors;
// an empty one is stated as not given, never made up.
func FromFile(path, child, turn string) (Source, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Source{}, err
	}
	text, err := textfile.Read(path, reports.MaxText)
	if err != nil {
		return Source{}, err
	}
	name := cmp.Or(child, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	source := Source{
		Ref:  Ref{Name: name, File: path, Child: child, Turn: turn, Digest: reports.Digest(text)},
		Text: text, Path: path,
		Reference: describe("native child", cmp.Or(child, "not given"), "turn", cmp.Or(turn, "not given")),
	}
	if strings.TrimSpace(text) == "" {
		source.Gaps = []reports.Gap{{Kind: reports.GapEmpty, Detail: path + " is empty"}}
	}
	return source, nil
}

// SplitSelector takes FILE#CHILD/TURN apart. Either selector may be left out.
func SplitSelector(selector string) (path, child, turn string) {
	at := strings.LastIndexByte(selector, '#')
	if _, err := os.Stat(selector); at < 0 || err == nil {
		return selector, "", ""
	}
	child, turn, _ = strings.Cut(selector[at+1:], "/")
	return selector[:at], child, turn
}

// Named returns the sources that a draft names, in order. A hand-written brief names none.
func Named(brief string) ([]Ref, error) {
	var refs []Ref
	number := 0
	for line := range strings.Lines(brief) {
		number++
		encoded, found := strings.CutPrefix(line, refOpen)
		if !found {
			continue
		}
		var ref Ref
		if err := json.Unmarshal([]byte(strings.TrimSuffix(strings.TrimSpace(encoded), refClose)), &ref); err != nil || ref.Name == "" {
			return nil, problem.Input("invalid_brief", "line %d names a source but is damaged; restore it, or remove it and give --from", number)
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

func (s Source) goesAsFile() bool { return len(s.Text) > MaxInline && s.Path != "" }

// describe joins labels and values, leaving out those with no value.
func describe(pairs ...string) string {
	var parts []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			parts = append(parts, pair[0]+" "+pair[1])
		}
	}
	return strings.Join(parts, ", ")
}
