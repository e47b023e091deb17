// Package projects keeps a project's board: a Markdown file in the checkout that people edit too.
// Each change touches only its own line, so everything else stays as it was written.
package projects

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"orca-delegate/specialists/textfile"
)

// The sections of a board.
const (
	lanes     = "Lanes"
	decisions = "Decisions"
	handOffs  = "Hand-offs"
)

// The states of a lane that the project's status goes by.
const (
	Running  = "running"
	Awaiting = "awaiting reply"
	Done     = "done"
)

const (
	laneMark   = " <!-- lane:"
	separator  = " — "
	maxExcerpt = 200
)

// Board is the lines of a board, each with its own line end.
type Board struct {
	lines   []string
	newline string
}

// Lane is one specialist's line.
type Lane struct {
	ID, Name, State string
	Summary         string // the specialist's own words
}

func parse(project, text string) *Board {
	if strings.TrimSpace(text) == "" {
		text = "# " + plain(project) + "\n\nGoal:\n\nStatus: running\n\n## Lanes\n\n## Decisions\n\n## Hand-offs\n"
	}
	b := &Board{lines: slices.Collect(strings.Lines(text)), newline: "\n"}
	if strings.HasSuffix(b.lines[0], "\r\n") {
		b.newline = "\r\n"
	}
	return b
}

func (b *Board) String() string { return strings.Join(b.lines, "") }

// plain keeps text on its line, and from being a link, HTML or one of our marks.
func plain(text string) string {
	return strings.NewReplacer("<", "&lt;", "[", `\[`, "`", "\\`", `\`, `\\`, "—", "-").Replace(textfile.OneLine(text, maxExcerpt))
}

// SetLane adds or updates a lane. What people wrote after its mark stays.
func (b *Board) SetLane(lane Lane) {
	box, mark := "- [ ] ", laneMark+lane.ID+" -->"
	if lane.State == Done {
		box = "- [x] "
	}
	line := box + plain(lane.Name) + separator + lane.State
	if lane.Summary != "" {
		line += separator + plain(lane.Summary)
	}
	if i := slices.IndexFunc(b.lines, func(old string) bool { return strings.Contains(old, mark) }); i >= 0 {
		b.lines[i] = line + b.lines[i][strings.Index(b.lines[i], mark):]
	} else {
		b.insert(lanes, line+mark)
	}
	b.updateStatus()
}

// ourStatus matches the words that we write. Any other status is a person's, and stays.
var ourStatus = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(Status: )(?:running|integrating|done)(\s*)$`) })

func (b *Board) updateStatus() {
	status := Done
	for _, line := range b.lines {
		ours, _, isLane := strings.Cut(line, laneMark)
		if parts := strings.Split(ours, separator); isLane && len(parts) > 1 && parts[1] != Done && status != Running {
			if status = "integrating"; parts[1] == Running || parts[1] == Awaiting {
				status = Running
			}
		}
	}
	if i := slices.IndexFunc(b.lines, ourStatus().MatchString); i >= 0 {
		b.lines[i] = ourStatus().ReplaceAllString(b.lines[i], "${1}"+status+"${2}")
	}
}

// SetGoal fills in the goal, unless there is one.
func (b *Board) SetGoal(goal string) {
	if i := slices.IndexFunc(b.lines, func(line string) bool { return strings.TrimSpace(line) == "Goal:" }); i >= 0 && goal != "" {
		b.lines[i] = "Goal: " + plain(goal) + b.newline
	}
}

// HandOff notes that one lane works from another's report.
func (b *Board) HandOff(from, to string) { b.add(handOffs, "The report of "+from+" goes to "+to+".") }

// Decide notes a decision.
func (b *Board) Decide(decision string) { b.add(decisions, decision) }

// add puts an item at the end of a section, unless the board has it.
func (b *Board) add(section, text string) {
	item := "- " + plain(text)
	if !slices.ContainsFunc(b.lines, func(line string) bool { return strings.HasPrefix(line, item) }) {
		b.insert(section, item)
	}
}

func (b *Board) insert(section, line string) {
	if last := &b.lines[len(b.lines)-1]; !strings.HasSuffix(*last, "\n") {
		*last += b.newline
	}
	at := slices.IndexFunc(b.lines, func(old string) bool { return strings.EqualFold(strings.TrimSpace(old), "## "+section) })
	if at < 0 {
		b.lines = append(b.lines, b.newline, "## "+section+b.newline)
		at = len(b.lines) - 1
	}
	for i := at + 1; i < len(b.lines) && !strings.HasPrefix(b.lines[i], "#"); i++ {
		if strings.TrimSpace(b.lines[i]) != "" {
			at = i
		}
	}
	b.lines = slices.Insert(b.lines, at+1, line+b.newline)
}
