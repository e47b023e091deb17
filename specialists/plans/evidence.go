package plans

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"orca-delegate/receipts"
	"orca-delegate/specialists/textfile"
)

// The marks of a criterion.
const (
	markFail   = "FAIL"
	markNotRun = "NOT RUN"
)

const (
	maxExcerpt = 300
	maxItems   = 200 // of each kind that is taken from one report
)

// Finding is something that a judge found, and what became of it.
type Finding struct {
	ID          string `json:"id"`
	Severity    string `json:"severity"`
	Text        string `json:"text"`
	Open        bool   `json:"open"`                  // only its judge or the coordinator closes it
	Fixes       int    `json:"fixes,omitempty"`       // how often it went to the implementer
	Disposition string `json:"disposition,omitempty"` // the implementer's word on it, or the coordinator's
}

func (f Finding) blocks() bool {
	return f.Open && (f.Severity == "critical" || f.Severity == "required")
}

// Criterion is one line of a verification.
type Criterion struct {
	Mark string `json:"mark"`
	Text string `json:"text"`
}

// claims is what a report says of the work, in the forms that its packet asks for.
type claims struct {
	Evidence     string            `json:"evidence,omitempty"`
	Criteria     []Criterion       `json:"criteria,omitempty"`
	Findings     []Finding         `json:"findings,omitempty"`
	Dispositions map[string]string `json:"dispositions,omitempty"`
	Risks        []string          `json:"risks,omitempty"`
}

type linePatterns struct{ item, label, mark, finding, settled, disposition, nothing *regexp.Regexp }

var patterns = sync.OnceValue(func() linePatterns {
	return linePatterns{
		item:        regexp.MustCompile(`^(?:[-*+]\s|\d+[.)]\s|\|)\s*`),
		label:       regexp.MustCompile(`(?i)^(evidence|risks?)(?: (?:/ verdict|for [^:]{1,40}))?\s*(?::\s*(.*))?$`),
		mark:        regexp.MustCompile(`\b(?:PASS|FAIL|NOT RUN|NOT APPLICABLE)\b`),
		finding:     regexp.MustCompile(`(?i)^\[?(?:(F[0-9a-f]{1,6})\W+)?\(?(critical|required|optional|nit|fyi)\s*([^\w\s]*)\s*(.*)$`),
		settled:     regexp.MustCompile(`(?i)^\W*(?:resolved|withdrawn|none\W*$)|[(:—-]\s*(?:resolved|fixed|withdrawn)\W*$`),
		disposition: regexp.MustCompile(`(?i)^\[?(F[0-9a-f]{1,6})\W+((?:fixed|disputed|deferred)\b.*)$`),
		nothing:     regexp.MustCompile(`(?i)^\W*(?:none|n/a|none known|)\W*$`),
	}
})

// readClaims reads a report line by line. Code blocks are output, so they are evidence and never a claim.
func readClaims(report string) claims {
	found, is := claims{Dispositions: map[string]string{}}, patterns()
	emphasis := strings.NewReplacer("**", "", "`", "")
	var section string
	var fenced bool
	for line := range strings.Lines(report) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
			continue
		}
		line = strings.ToValidUTF8(line[:min(len(line), 4*maxExcerpt)], "")
		isItem, isHeading := is.item.MatchString(line), strings.HasPrefix(line, "#")
		text := textfile.OneLine(strings.TrimLeft(emphasis.Replace(is.item.ReplaceAllString(line, "")), "# "), maxExcerpt)
		if fenced {
			if section == "evidence" {
				found.note(section, text)
			}
			continue
		}
		if label := is.label.FindStringSubmatch(text); label != nil {
			if section = strings.ToLower(label[1]); label[2] != "" {
				found.note(section, label[2])
				section = ""
			}
			continue
		}
		if isHeading || !isItem && strings.HasSuffix(text, ":") || strings.HasPrefix(text, "STATUS:") {
			section = ""
		}
		found.note(section, text)
		found.readLine(text, isItem)
	}
	return found
}

func (c *claims) note(section, text string) {
	switch {
	case section == "" || patterns().nothing.MatchString(text):
	case section == "evidence":
		c.Evidence = cmp.Or(c.Evidence, text)
	case len(c.Risks) < maxItems:
		c.Risks = append(c.Risks, text)
	}
}

func (c *claims) readLine(text string, isItem bool) {
	is := patterns()
	if match := is.disposition.FindStringSubmatch(text); match != nil && len(c.Dispositions) < maxItems {
		c.Dispositions[strings.ToUpper(match[1])] = match[2]
		return
	}
	// "Required checks pass" is no finding: a severity has an id before it, or punctuation after it.
	if match := is.finding.FindStringSubmatch(text); match != nil && match[1]+match[3] != "" && match[4] != "" {
		if !is.settled.MatchString(match[4]) && len(c.Findings) < maxItems {
			c.Findings = append(c.Findings, newFinding(match[1], match[2], match[4]))
		}
		return
	}
	marks := slices.Compact(is.mark.FindAllString(text, -1))
	if len(marks) == 1 && (isItem || strings.HasPrefix(text, marks[0])) && len(c.Criteria) < maxItems {
		c.Criteria = append(c.Criteria, Criterion{marks[0], text})
	}
}

// newFinding names a finding that has no id by its words, less the line numbers that a fix would move.
func newFinding(id, severity, text string) Finding {
	words := strings.FieldsFunc(strings.ToLower(text), func(char rune) bool { return !unicode.IsLetter(char) })
	return Finding{ID: strings.ToUpper(cmp.Or(id, "F"+receipts.Hash(words...)[:4])), Severity: strings.ToLower(severity), Text: text, Open: true}
}

// marked returns the criteria that have a mark.
func (c claims) marked(mark string) (texts []string) {
	for _, criterion := range c.Criteria {
		if criterion.Mark == mark {
			texts = append(texts, criterion.Text)
		}
	}
	return texts
}
