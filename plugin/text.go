package plugin

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/textfile"
)

// listed bounds each list in a report's notes; the JSON has them whole.
const listed = 30

const checksFailed = "CHECKS FAILED"

// said is a result with nothing to it but words and whether anything changed.
type said struct {
	Message string `json:"message"`
	Changed bool   `json:"changed"`
}

func (r said) Text() string { return r.Message }

// fields aligns pairs of a label and a value, and leaves out the empty ones.
func fields(pairs ...string) string {
	var rows [][]string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			rows = append(rows, []string{pairs[i], textfile.OneLine(pairs[i+1], 0)})
		}
	}
	return textfile.Table(rows)
}

// Elapsed writes a number of seconds for people.
func Elapsed(seconds int) string { return (time.Duration(seconds) * time.Second).String() }

// Cost writes dollars for people, and nothing when the runner gave no figure.
func Cost(dollars float64) string {
	switch {
	case dollars == 0:
		return ""
	case dollars < 0.01:
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", dollars)
}

// Note is the one thing most worth knowing about a specialist besides its state.
func Note(s specialists.Summary) string {
	notes := []string{cmp.Or(textfile.OneLine(s.Question, 80), string(s.Ending))}
	if s.ChecksFailed {
		notes = append(notes, checksFailed)
	}
	if s.Queued > 0 {
		notes = append(notes, fmt.Sprintf("%d queued", s.Queued))
	}
	if s.Undelivered > 0 {
		notes = append(notes, "report not yet delivered")
	}
	if !s.Yours {
		notes = append(notes, "another coordinator's")
	}
	return strings.TrimPrefix(strings.Join(notes, "; "), "; ")
}

var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w./:=@,+-]+$`) })

// ProblemText is a problem with its next step, as a line that a shell would read back the same.
func ProblemText(p *problem.Problem) string {
	if len(p.Next) == 0 {
		return p.Message
	}
	return p.Message + "\nnext: " + strings.Join(describe(p.Next, shellWord), " ")
}

func shellWord(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

type receiptResult struct{ *specialists.Receipt }

func receiptOf(receipt *specialists.Receipt, err error) (Result, error) {
	if receipt == nil {
		return nil, err
	}
	return receiptResult{receipt}, err
}

func (r receiptResult) Text() string {
	if r.Report != nil {
		return r.replayNote() + reportHeading(*r.Report) + "\n\n" + reportBody(*r.Report)
	}
	place := cmp.Or(r.Terminal, string(r.Surface))
	if r.Place != "" {
		place += " (" + r.Place + ")"
	}
	runner := strings.Join(strings.Fields(r.Runner+" "+r.Model+" "+r.Effort), " ")
	if len(r.Unverified) > 0 {
		runner += " (" + strings.Join(r.Unverified, " and ") + " unverified)"
	}
	text := fmt.Sprintf("%s%s #%d: %s (%s)", r.replayNote(), r.Specialist, r.Assignment, r.Status, r.Stage)
	if r.Stage != receipts.Settled {
		text += ", not done yet"
	}
	text += fmt.Sprintf("\n%s in %s; %s\n", runner, place, r.Access)
	if r.Delivery != "" && r.Delivery != "exact" {
		text += "delivery: " + string(r.Delivery) + "\n"
	}
	if r.Dispatch != "" {
		text += fmt.Sprintf("%s, %s by %s\n", r.Task, r.Dispatch, r.Channel)
	} else if r.Channel != "" {
		text += "by " + r.Channel + "\n"
	}
	if w := r.Worktree; w != nil {
		text += fmt.Sprintf("worktree %s at %.12s", w.Path, w.Base)
		if w.Omitted {
			text += ", without your uncommitted edits"
		}
		text += "\n"
	}
	return text + "key " + r.Key + "; the result will be in " + r.Result
}

func (r receiptResult) replayNote() string {
	if r.Replayed {
		return "(replayed: this repeats an earlier call, and nothing was sent again)\n"
	}
	return ""
}

func reportHeading(r reports.Report) string {
	facts := []string{r.Ending}
	if r.ChecksFailed() {
		facts = append(facts, checksFailed)
	}
	for _, fact := range []string{r.Status, r.Verdict, r.Model, Cost(r.Cost), textfile.Size(r.Bytes)} {
		if fact != "" {
			facts = append(facts, fact)
		}
	}
	return fmt.Sprintf("%s #%d: %s", r.Specialist, r.Assignment, strings.Join(facts, ", "))
}

// reportBody is the answer, followed by whatever else a reader must not miss.
func reportBody(r reports.Report) string {
	var notes []string
	note := func(label string, items ...string) {
		if extra := len(items) - listed; extra > 0 {
			items = append(items[:listed:listed], fmt.Sprintf("and %d more", extra))
		}
		if joined := strings.Join(items, "; "); joined != "" {
			notes = append(notes, label+": "+joined)
		}
	}
	note("error", r.Error)
	note("summary", r.Summary)
	note("earlier statuses", r.Superseded...)
	note("blocked on", r.Blockers...)
	note("gaps", describe(r.Gaps, func(g reports.Gap) string { return g.Kind + ", " + g.Detail })...)
	note("checks", describe(r.Checks, checkText)...)
	note("changed", describe(r.Changed, changeText)...)
	note("refused writes", r.Refused...)
	note("files", describe(r.Files, func(f reports.File) string { return f.Path })...)
	note("not copied", describe(r.Skipped, skippedText)...)
	if r.Ending != "completed" && r.EarlierPath != "" {
		note("the rest of the round is in", r.EarlierPath)
	}
	if len(notes) == 0 {
		return r.Text
	}
	return strings.TrimPrefix(strings.TrimRight(r.Text, "\n")+"\n\n---\n", "\n\n---\n") + strings.Join(notes, "\n")
}

func describe[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

func skippedText(s reports.Skipped) string { return s.Path + " (" + s.Reason + ")" }

func checkText(c reports.Check) string {
	if c.Passed {
		return c.Name + " passed"
	}
	return c.Name + " FAILED (" + cmp.Or(c.Error, c.Judge, "exit status "+strconv.Itoa(c.ExitStatus)) + ")"
}

func changeText(c reports.Change) string {
	switch {
	case c.Written && c.Outside:
		return c.Path + " (by its tools, OUTSIDE its scope)"
	case c.Outside:
		return c.Path + " (outside its scope; author unknown)"
	case c.Written:
		return c.Path
	}
	return c.Path + " (author unknown)"
}

func mailText(m specialists.Mail) string {
	return strings.TrimSpace(fmt.Sprintf("Orca mail %s (%s) from %s: %s\n%s\n%s", m.ID, m.Type, m.From, m.Subject, m.Body, m.Payload))
}
