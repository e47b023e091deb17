package scope

import (
	"slices"
	"strings"
)

// Overlaps reports whether some file could be in both scopes. When in doubt it says yes,
// and it ignores letter case, as many file systems do.
func Overlaps(a, b Scope) bool {
	others := b.patterns()
	return slices.ContainsFunc(a.patterns(), func(p pattern) bool { return slices.ContainsFunc(others, p.meets) })
}

// Covers reports whether every file in inner is in outer. When in doubt it says no.
func Covers(outer, inner Scope) bool {
	wide := outer.patterns()
	for _, narrow := range inner.patterns() {
		if !slices.ContainsFunc(wide, func(p pattern) bool { return p.spans(narrow, coversSegment) }) {
			return false
		}
	}
	return true
}

func (p pattern) meets(q pattern) bool {
	// reached says, for each pair of prefixes, whether they can describe the same path.
	width := len(q) + 1
	reached := make([]bool, (len(p)+1)*width)
	reached[0] = true
	for at := range reached {
		if !reached[at] {
			continue
		}
		i, j := at/width, at%width
		moreP, moreQ := i < len(p), j < len(q)
		if moreP && p[i] == anyDepth || moreQ && q[j] == anyDepth {
			if moreP {
				reached[at+width] = true
			}
			if moreQ {
				reached[at+1] = true
			}
		} else if moreP && moreQ && segmentsMeet(strings.ToLower(p[i]), strings.ToLower(q[j])) {
			reached[at+width+1] = true
		}
	}
	return reached[len(reached)-1]
}

// segmentsMeet tells two segments apart only by the fixed text at their ends.
func segmentsMeet(a, b string) bool {
	if isPlain(a) && isPlain(b) {
		return a == b
	}
	startA, endA := fixedEnds(a)
	startB, endB := fixedEnds(b)
	return (strings.HasPrefix(startA, startB) || strings.HasPrefix(startB, startA)) &&
		(strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}

func coversSegment(outer, inner string) bool {
	switch {
	case inner == anyDepth:
		return false
	case outer == inner, isPlain(inner):
		return matchName(outer, inner)
	}
	start, end := fixedEnds(outer)
	innerStart, innerEnd := fixedEnds(inner)
	return outer == start+"*"+end && strings.HasPrefix(innerStart, start) && strings.HasSuffix(innerEnd, end)
}

func isPlain(segment string) bool { return !strings.ContainsAny(segment, wildcards) }

// fixedEnds returns what every match of a segment starts and ends with.
func fixedEnds(segment string) (start, end string) {
	first := strings.IndexAny(segment, wildcards)
	if first < 0 {
		return segment, segment
	}
	return segment[:first], segment[strings.LastIndexAny(segment, wildcards+"]")+1:]
}
