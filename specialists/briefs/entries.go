package briefs

import (
	"index/suffixarray"
	"slices"
	"sort"
	"strings"
)

const (
	outOfScope     = " out of scope"
	maxOccurrences = 8   // of one finding, that are looked at
	maxRemark      = 400 // bytes on each side of a finding in which "out of scope" refers to it
)

// entry is one statement of a brief: a heading, paragraph or list item, or a line with a finding's id.
type entry struct {
	text     string
	words    string // normalized, without ids
	excluded bool   // it stands under an "Out of scope" heading
	start    int    // where its words are in the index
}

// index finds findings in a brief, by id or by their words.
type index struct {
	entries []entry
	known   map[string]bool // every finding's id
	byID    map[string][]int
	words   []byte
	search  *suffixarray.Index // built on first need; a draft that keeps its ids never needs it
}

func newIndex(brief string, known map[string]bool) *index {
	built := &index{known: known, byID: map[string][]int{}}
	start, position, excludedAt := 0, 0, 0
	var afterBreak, fenced bool
	var text strings.Builder
	flush := func() {
		words := normalize(text.String())
		built.entries = append(built.entries, entry{brief[start:position], words, excludedAt > 0, len(built.words)})
		built.words = append(built.words, words...)
		start = position
		text.Reset()
	}
	for line := range strings.Lines(brief) {
		level := 0
		if fenced = fenced != strings.HasPrefix(line, "```"); !fenced {
			level = headingLevel(line)
		}
		ids, rest := cutIDs(line, known)
		blank := strings.TrimSpace(line) == ""
		atMargin := !blank && line[0] != ' ' && line[0] != '\t'
		if len(ids) > 0 || level > 0 || atMargin && (afterBreak || markerLength(line) > 0) {
			flush()
		}
		if level > 0 && level <= excludedAt {
			excludedAt = 0
		}
		if level > 0 && excludedAt == 0 && isExclusionTitle(line) {
			excludedAt = level
		}
		for _, id := range ids {
			built.byID[id] = append(built.byID[id], len(built.entries))
		}
		text.WriteString(rest)
		position += len(line)
		afterBreak = blank || level > 0
	}
	flush()
	built.words = append(built.words, ' ')
	return built
}

func headingLevel(line string) int {
	rest := strings.TrimLeft(line, "#")
	if !strings.HasPrefix(rest, " ") {
		return 0
	}
	return len(line) - len(rest)
}

func isExclusionTitle(line string) bool {
	return strings.HasPrefix(spellOut(normalize(line)), outOfScope)
}

// spellOut treats "out-of-scope" as the same words.
func spellOut(words string) string { return strings.ReplaceAll(words, " out - of - scope", outOfScope) }

// cutIDs returns the known ids in a line, and the line without them.
func cutIDs(line string, known map[string]bool) (ids []string, rest string) {
	var kept strings.Builder
	rest = line
	for word := range strings.FieldsFuncSeq(line, func(char rune) bool { return char != '-' && !isWordChar(char) }) {
		if len(word) > idDigits && known[word] {
			var before string
			before, rest, _ = strings.Cut(rest, word)
			kept.WriteString(before)
			ids = append(ids, word)
		}
	}
	return ids, kept.String() + rest
}

// occurrence is a place where a finding's words stand whole, and what else is said there.
type occurrence struct {
	entry
	rest string
}

// find returns some of the places where the words stand, in the brief's order.
func (x *index) find(words string) []occurrence {
	if x.search == nil {
		x.search = suffixarray.New(x.words)
	}
	var found []occurrence
	for _, at := range slices.Sorted(slices.Values(x.search.Lookup([]byte(words+" "), maxOccurrences))) {
		first, last := x.entryAt(at), x.entryAt(at+len(words)-1)
		end := at + len(words)
		before := x.words[max(first.start, at-maxRemark):at]
		after := x.words[end:min(last.start+len(last.words), end+maxRemark)]
		found = append(found, occurrence{first, string(before) + string(after)})
	}
	return found
}

func (x *index) entryAt(position int) entry {
	return x.entries[sort.Search(len(x.entries), func(i int) bool { return x.entries[i].start > position })-1]
}
