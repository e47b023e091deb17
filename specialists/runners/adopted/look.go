package adopted

import (
	"context"
	"slices"
	"strings"

	"orca-delegate/orcaclient"
)

// view is what Orca shows of the tab at one moment.
type view struct {
	orca    *orcaclient.Client
	handle  string
	left    bool // a shell is in front
	inFront bool // the agent is; under another program, such as its editor, it is neither
	state   orcaclient.AgentState
	box     string // what its input box holds, without white space
	hasBox  bool
}

// look asks for the foreground last, so that it is the freshest fact when a key follows.
func (r runner) look(ctx context.Context) (v view, err error) {
	if v.orca, err = r.orca(ctx); err != nil {
		return v, err
	}
	terminal, err := v.orca.ResolvePane(ctx, r.tab.Pane, r.tab.Terminal)
	if err != nil {
		return v, err
	}
	status, err := v.orca.AgentStatus(ctx, terminal.Handle)
	if err != nil {
		return v, err
	}
	screen, err := v.orca.ReadScreen(ctx, terminal.Handle)
	if err != nil {
		return v, err
	}
	if screen.Source == "screen" {
		v.box, v.hasBox = inputBox(screen.Lines)
	}
	program, err := v.orca.Foreground(ctx, terminal.Handle)
	v.handle, v.state, v.left, v.inFront = terminal.Handle, status.State, program == "", program == r.tab.Program
	return v, err
}

// holds reports whether a live, idle agent has exactly this text in its input box.
func (v view) holds(text string) bool {
	return v.inFront && v.state == orcaclient.AgentIdle && v.hasBox && v.box == squeeze(text)
}

// obstacle says what a person must clear before anything is typed, or gives "".
func (v view) obstacle() string {
	switch {
	case v.state == orcaclient.AgentWorking, v.holds(""):
		return ""
	case !v.inFront:
		return "another program is in front, so nothing is typed"
	case v.state == orcaclient.AgentBlocked:
		return "it shows a dialog, so nothing is typed"
	case v.state != orcaclient.AgentIdle:
		return "Orca cannot tell whether it is idle, so nothing is typed"
	case !v.hasBox:
		return "its input box is not on the screen, so nothing is typed"
	}
	return "its input box holds a draft or a dialog, so nothing is typed"
}

const promptMarks = ">❯›"

// inputBox finds an agent's editor: what lies between the last two rules, else a last line that begins with a prompt mark.
// A dialog takes the editor's place, so it reads as a box that is not empty, or as none.
func inputBox(screen []string) (content string, found bool) {
	const footer = 6 // lines of status that may follow the editor
	lines := slices.DeleteFunc(slices.Clone(screen), func(line string) bool { return strings.TrimSpace(line) == "" })
	var rules []int
	for i, line := range lines {
		if strings.HasPrefix(line, "──") {
			rules = append(rules, i)
		}
	}
	if n := len(rules); n >= 2 && len(lines)-rules[n-1] <= footer+1 {
		return unmarked(lines[rules[n-2]+1 : rules[n-1]]), true
	}
	// The line that we type can wrap once or twice.
	for i := len(lines) - 1; i >= max(0, len(lines)-3); i-- {
		if strings.IndexAny(lines[i], promptMarks) == 0 {
			return unmarked(lines[i:]), true
		}
	}
	return "", false
}

func unmarked(lines []string) string {
	text := []rune(squeeze(strings.Join(lines, "")))
	if len(text) > 0 && strings.ContainsRune(promptMarks, text[0]) {
		text = text[1:]
	}
	return string(text)
}

// squeeze drops white space, since an editor wraps a line where it likes.
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
