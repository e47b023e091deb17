package board

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"orca-delegate/plugin"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

// quietStart is how long a wait lasts before it says anything.
const quietStart = 2 * time.Second

// Progress shows who a call is waiting for: redrawn in place on a terminal, and elsewhere as a line for each change of state.
type Progress struct {
	out   io.Writer
	size  func() (width, height int, err error) // nil unless out is a terminal
	began time.Time

	mutex sync.Mutex
	drawn string
	told  map[string]string // the last plain line, by specialist
}

// NewProgress begins a wait.
func NewProgress(file *os.File) *Progress {
	p := &Progress{out: file, began: time.Now(), told: map[string]string{}}
	if profile := colorprofile.Env(os.Environ()); isTerminal(file) && profile != colorprofile.NoTTY {
		p.out = &colorprofile.Writer{Forward: file, Profile: profile}
		p.size = func() (int, int, error) { return term.GetSize(int(file.Fd())) }
	}
	return p
}

// Show writes what has changed.
func (p *Progress) Show(list []specialists.Summary) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if time.Since(p.began) < quietStart {
		return
	}
	if p.size == nil {
		p.tell(list)
	} else if width, height, err := p.size(); err == nil {
		p.redraw(liveLines(list, width, height))
	}
}

// Clear takes the live lines away, to make room for the result.
func (p *Progress) Clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.redraw("")
}

func (p *Progress) tell(list []specialists.Summary) {
	for _, s := range list {
		line := textfile.OneLine(fmt.Sprintf("%s #%d: %s", s.Name, s.Assignment, lookOf(s).words), 0)
		if p.told[s.ID] != line {
			p.told[s.ID] = line
			_, _ = fmt.Fprintln(p.out, line) // the wait matters more than its progress
		}
	}
}

func (p *Progress) redraw(text string) {
	if text == p.drawn {
		return
	}
	erase := ""
	if p.drawn != "" {
		erase = "\r" + ansi.CursorUp(strings.Count(p.drawn, "\n")) + ansi.EraseScreenBelow
	}
	p.drawn = text
	_, _ = io.WriteString(p.out, erase+text) // as in tell
}

// liveLines stay within the screen, since the cursor cannot go back to a line that wrapped or scrolled away.
func liveLines(list []specialists.Summary, width, height int) string {
	var text strings.Builder
	names := nameWidth(list)
	for i, s := range byUrgency(list) {
		if i >= height-2 {
			fmt.Fprintln(&text, cut(fmt.Sprintf("and %d more", len(list)-i), width-1))
			break
		}
		look := lookOf(s)
		fmt.Fprintln(&text, cut(look.style.paint(look.mark)+" "+left(textfile.OneLine(s.Name, 0), names)+"  "+left(look.style.paint(look.words), 10)+
			right(plugin.Elapsed(s.Seconds), 7)+right(plugin.Cost(s.Usage.Cost), 7)+"  "+faint.paint(doing(s)), width-1))
	}
	return text.String()
}
