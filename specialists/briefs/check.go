package briefs

import (
	"fmt"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/textfile"
)

const (
	maxQuote  = 200 // characters of a finding or reason in a result
	maxListed = 20  // missing findings in a message
)

// Coverage is how a brief covers its sources.
type Coverage struct {
	Complete     bool             `json:"complete"` // no finding is missing and no report has a gap
	Sources      []SourceCoverage `json:"sources"`
	Missing      []Outcome        `json:"missing"`
	OutOfScope   []Outcome        `json:"out_of_scope,omitempty"`
	Reworded     []Outcome        `json:"reworded,omitempty"`       // carried under their ids, in partly other words
	ScopeToWrite bool             `json:"scope_to_write,omitempty"` // the draft's placeholder is still there
}

// SourceCoverage counts one report's findings.
type SourceCoverage struct {
	Name       string        `json:"name"`
	Findings   int           `json:"findings"`
	Carried    int           `json:"carried"`
	OutOfScope int           `json:"out_of_scope"`
	Missing    int           `json:"missing"`
	AsFile     bool          `json:"as_file,omitempty"` // carried by telling the implementer to read its file
	Gaps       []reports.Gap `json:"gaps,omitempty"`
}

// Outcome is a finding that is not carried word for word. Its Text is only the start.
type Outcome struct {
	Finding
	Reason string `json:"reason,omitempty"`
}

// state is how a brief treats a finding, from worst to best.
type state int

const (
	absent state = iota
	idOnly
	unexplained
	reworded
	excluded
	carried
)

// Check compares a brief with each source in turn. A finding is carried when its words are there, whatever the
// layout, or when most of them stand by its id. It is out of scope when the brief says so and says why.
func Check(brief string, sources []Source) Coverage {
	findings := make([][]Finding, len(sources))
	known := map[string]bool{}
	for i, source := range sources {
		findings[i] = Findings(source)
		for _, finding := range findings[i] {
			known[finding.ID] = true
		}
	}
	found := newIndex(brief, known)
	coverage := Coverage{Complete: true, Missing: []Outcome{}, ScopeToWrite: strings.Contains(brief, scopeToWrite)}
	for i, source := range sources {
		counts := SourceCoverage{Name: source.Name, Findings: len(findings[i]), Gaps: source.Gaps}
		if counts.AsFile = source.goesAsFile() && found.tellsToRead(source.Path); counts.AsFile {
			counts.Carried = counts.Findings
		} else {
			for _, finding := range findings[i] {
				coverage.count(&counts, finding, found)
			}
		}
		coverage.Complete = coverage.Complete && counts.Missing == 0 && len(counts.Gaps) == 0
		coverage.Sources = append(coverage.Sources, counts)
	}
	return coverage
}

func (c *Coverage) count(counts *SourceCoverage, finding Finding, found *index) {
	result, said := found.judge(finding)
	if result == carried {
		counts.Carried++
		return
	}
	finding.Text = textfile.OneLine(finding.Text, maxQuote)
	switch result {
	case reworded:
		counts.Carried++
		c.Reworded = append(c.Reworded, Outcome{Finding: finding})
	case excluded:
		counts.OutOfScope++
		c.OutOfScope = append(c.OutOfScope, Outcome{finding, textfile.OneLine(said[markerLength(said):], maxQuote)})
	default:
		counts.Missing++
		reasons := [...]string{idOnly: "its id is there, but not its text", unexplained: "it is out of scope with no reason"}
		c.Missing = append(c.Missing, Outcome{finding, reasons[result]})
	}
}

// Err is the coordinator's question brief_incomplete, or nil when the brief is complete.
func (c Coverage) Err() error {
	if c.Complete {
		return nil
	}
	var message strings.Builder
	message.WriteString("the brief does not cover its reports.")
	for _, source := range c.Sources {
		for _, gap := range source.Gaps {
			fmt.Fprintf(&message, "\n%s's report has a gap (%s): %s. Get the whole report first.", source.Name, gap.Kind, gap.Detail)
		}
	}
	if len(c.Missing) > 0 {
		fmt.Fprintf(&message, "\nMissing findings: %d. Add each, or write \"[ID] out of scope: REASON\".", len(c.Missing))
	}
	for _, missing := range c.Missing[:min(len(c.Missing), maxListed)] {
		fmt.Fprintf(&message, "\n[%s] %s", missing.ID, missing.Text)
		if missing.Reason != "" {
			fmt.Fprintf(&message, " (%s)", missing.Reason)
		}
	}
	if len(c.Missing) > maxListed {
		fmt.Fprintf(&message, "\nand %d more.", len(c.Missing)-maxListed)
	}
	return problem.Ask(problem.Coordinator, "brief_incomplete", "%s", &message)
}

// judge returns the best that the brief does for a finding, and the text that does it.
func (x *index) judge(finding Finding) (best state, said string) {
	// A finding can quote another's id, which the index leaves out of the brief's words.
	if ids, rest := cutIDs(finding.Text, x.known); len(ids) > 0 {
		if finding.words = normalize(rest); finding.words == "" {
			return carried, ""
		}
	}
	consider := func(result state, text string) {
		if result > best {
			best, said = result, text
		}
	}
	places := x.byID[finding.ID]
	for _, at := range places[:min(len(places), maxOccurrences)] {
		place := x.entries[at]
		// The rest of a long entry is about something else, and reading it for every id in it would be quadratic.
		words := place.words[:min(len(place.words), 2*len(finding.words)+2*maxRemark)]
		rest, whole := cutWords(words, finding.words)
		switch result := verdict(finding, place.excluded, rest); {
		case whole || result != carried:
			consider(result, place.text)
		case keepsMost(finding.words, words):
			consider(reworded, place.text)
		default:
			consider(idOnly, place.text)
		}
	}
	if best < excluded {
		for _, place := range x.find(finding.words) {
			consider(verdict(finding, place.excluded, place.rest), place.text)
		}
	}
	return best, said
}

// verdict reads what a brief says beside a finding.
func verdict(finding Finding, underExclusions bool, rest string) state {
	reason, marked := cutWords(spellOut(rest), outOfScope)
	// What the report itself lists as out of scope needs no second reason.
	if !marked && (!underExclusions || hasWords(spellOut(normalize(finding.Heading)), outOfScope)) {
		return carried
	}
	for word := range strings.FieldsSeq(reason) {
		if strings.ContainsFunc(word, isWordChar) && !slices.Contains([]string{"because", "reason", "is", "todo", "tbd"}, word) {
			return excluded
		}
	}
	return unexplained
}

// keepsMost reports whether two thirds of a finding's words are among the others.
func keepsMost(finding, others string) bool {
	present := map[string]bool{}
	for word := range strings.FieldsSeq(others) {
		present[word] = true
	}
	var kept, all int
	for word := range strings.FieldsSeq(finding) {
		if all++; present[word] {
			kept++
		}
	}
	return 3*kept >= 2*all
}

// tellsToRead reports whether a line names the file and says to read it; a mere reference is only a pointer.
func (x *index) tellsToRead(path string) bool {
	for _, place := range x.entries {
		if place.excluded || !strings.Contains(place.text, path) {
			continue
		}
		for line := range strings.Lines(place.text) {
			before, after, names := strings.Cut(line, path)
			if words := normalize(before + " " + after); names && hasWords(words, " read") && !hasWords(words, " not read") && !hasWords(words, " read -") {
				return true
			}
		}
	}
	return false
}
