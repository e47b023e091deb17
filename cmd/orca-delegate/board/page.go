package board

import (
	"fmt"
	"strings"
)

// longestPage is how much of a report is laid out, which takes a moment for each megabyte.
const longestPage = 1 << 20

func shortened(report string) string {
	if len(report) <= longestPage {
		return report
	}
	return fmt.Sprintf("%s\n\n(%d more bytes; `orca-delegate report` prints them all)", strings.ToValidUTF8(report[:longestPage], ""), len(report)-longestPage)
}

// page is Markdown that scrolls.
type page struct {
	source        string
	lines         []string
	width, height int
	top           int
	following     bool // stay at the end as the text grows
}

// fit lays the text out, if it or the width has changed.
func (p *page) fit(source string, width, height int) {
	if source != p.source || width != p.width {
		p.lines = markdown(source, width)
	}
	p.source, p.width, p.height = source, width, height
	if p.following || p.top > p.lastTop() {
		p.top = p.lastTop()
	}
}

func (p *page) lastTop() int { return max(0, len(p.lines)-p.height) }

func (p *page) scroll(key string) {
	p.top = moved(p.top, key, p.height, p.lastTop())
	p.following = p.top == p.lastTop() && p.top > 0
}

func (p *page) position() string {
	if p.lastTop() == 0 {
		return ""
	}
	return fmt.Sprintf("lines %d–%d of %d", p.top+1, p.top+p.height, len(p.lines))
}

// moved is where a key takes a position between 0 and last.
func moved(at int, key string, screenful, last int) int {
	switch key {
	case "up", "k":
		at--
	case "down", "j":
		at++
	case "pgup", "b":
		at -= screenful
	case "pgdown", "space":
		at += screenful
	case "home", "g":
		at = 0
	case "end", "G":
		at = last
	}
	return max(0, min(at, last))
}
