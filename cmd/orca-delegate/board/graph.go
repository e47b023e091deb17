package board

import (
	"slices"
	"strings"
)

// mostTracks leaves room on a line for a step's name and state.
const mostTracks = 12

// node is a step in a graph.
type node struct {
	id    string
	needs []string
	mark  string // one cell wide
}

// graph draws a line for each node, with a track from each down to the last one that needs it.
// A node must come after those that it needs. All lines have the same width.
// A graph that needs too many tracks is drawn without any.
func graph(nodes []node) []string {
	lastNeeded := map[string]int{}
	for i, n := range nodes {
		for _, need := range n.needs {
			lastNeeded[need] = i
		}
	}
	var tracks []string // the node that each column carries; "" is free
	lines := make([]string, len(nodes))
	for i, n := range nodes {
		ends := func(id string) bool { return id != "" && lastNeeded[id] == i }
		column := slices.IndexFunc(tracks, ends)
		if column < 0 {
			column = slices.Index(append(tracks, ""), "")
		}
		if column == mostTracks {
			for i, n := range nodes {
				lines[i] = n.mark
			}
			return lines
		}
		if column == len(tracks) {
			tracks = append(tracks, "")
		}
		lines[i] = junction(tracks, column, n, ends)
		for t, id := range tracks {
			if ends(id) {
				tracks[t] = ""
			}
		}
		if lastNeeded[n.id] > i {
			tracks[column] = n.id
		}
	}
	for i, line := range lines {
		lines[i] = left(line, 2*len(tracks))
	}
	return lines
}

// junction draws a node in its column, joined to the tracks that it needs.
func junction(tracks []string, column int, n node, ends func(string) bool) string {
	first, last := column, column
	for t, id := range tracks {
		if slices.Contains(n.needs, id) {
			first, last = min(first, t), max(last, t)
		}
	}
	var line strings.Builder
	for t, id := range tracks {
		shapes := []string{" ", "─", " "} // at the left end of the joining line, within it, and at its right end
		switch {
		case ends(id):
			shapes = []string{"╰", "┴", "╯"}
		case slices.Contains(n.needs, id):
			shapes = []string{"├", "┼", "┤"}
		case id != "":
			shapes = []string{"│", "│", "│"}
		}
		switch {
		case t == column:
			line.WriteString(n.mark)
		case t <= first:
			line.WriteString(faint.paint(shapes[0]))
		case t < last:
			line.WriteString(faint.paint(shapes[1]))
		default:
			line.WriteString(faint.paint(shapes[2]))
		}
		if first <= t && t < last {
			line.WriteString(faint.paint("─"))
		} else {
			line.WriteByte(' ')
		}
	}
	return line.String()
}
