package reports

import (
	"slices"
	"strings"
	"unicode"
)

// The statuses that a specialist can give its own work.
const (
	Done             = "done"
	DoneWithConcerns = "done_with_concerns"
	Blocked          = "blocked"
	NeedsContext     = "needs_context"
)

// Statuses lists them.
var Statuses = []string{Done, DoneWithConcerns, Blocked, NeedsContext}

// Verdicts lists what a verifier, reviewer or judge can say of other work; clear and block are for checkpoints.
var Verdicts = []string{"pass", "fail", "incomplete", "clear", "block"}

// StatusInstructions asks a specialist that cannot call finish for the block that ReadStatus reads.
const StatusInstructions = `End your final answer with these lines:
STATUS: one of done, done_with_concerns, blocked, needs_context
VERDICT: one of pass, fail, incomplete, or the words that the brief gives (only if you were asked to judge work)
SUMMARY: one sentence`

// StatusBlock is what a final answer says of itself. A field that it does not give is empty.
type StatusBlock struct {
	Status, Verdict, Summary string
	Gaps                     []Gap // ambiguous, when lines of the block disagree; that field is then empty
}

// ReadStatus reads the last status block of a final answer: lines such as "STATUS: done", with any Markdown
// emphasis and nothing but blank lines between them. Quoted lines, and code blocks that prose follows, do not count.
func ReadStatus(answer string) StatusBlock {
	var last, current, beforeFence blockLines
	var fenced, justClosed bool
	for line := range strings.Lines(answer) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			if fenced = !fenced; fenced {
				beforeFence, justClosed = last, false
			} else {
				justClosed = true
			}
			current = nil
			continue
		}
		if line == "" {
			continue
		}
		if justClosed {
			last, justClosed = beforeFence, false
		}
		key, value := statusLine(line)
		if key == "" {
			current = nil
			continue
		}
		if current == nil {
			current = blockLines{}
		}
		if current[key] = append(current[key], value); key != "summary" {
			last = current
		}
	}
	block := StatusBlock{Summary: strings.Join(last["summary"], " ")}
	block.Status, block.Verdict = block.agreed(last, "status"), block.agreed(last, "verdict")
	return block
}

// blockLines holds the values given for each key of a block.
type blockLines map[string][]string

func (b *StatusBlock) agreed(lines blockLines, key string) string {
	values := slices.Compact(slices.Sorted(slices.Values(lines[key])))
	if len(values) > 1 {
		b.Gaps = append(b.Gaps, Gap{GapAmbiguous, "the answer gives more than one " + key + ": " + strings.Join(values, ", ")})
		return ""
	}
	return strings.Join(values, "")
}

// statusLine returns the key and value of a line of a block, or nothing for any other line.
func statusLine(line string) (key, value string) {
	const emphasis = "*_`# \t"
	key, value, _ = strings.Cut(line, ":")
	key, value = strings.ToLower(strings.Trim(key, emphasis+"-")), strings.TrimLeft(value, emphasis)
	switch key {
	case "summary":
		return key, value
	case "status":
		value = leadingWord(value, Statuses)
	case "verdict":
		value = leadingWord(value, Verdicts)
	default:
		return "", ""
	}
	if value == "" {
		return "", ""
	}
	return key, value
}

// leadingWord returns the valid word that value is, apart from a remark after punctuation: "Blocked (no key)".
func leadingWord(value string, valid []string) string {
	value, _, _ = strings.Cut(strings.ToLower(value), " - ")
	end := strings.IndexFunc(value+".", func(char rune) bool { return !unicode.IsLetter(char) && !strings.ContainsRune("_- ", char) })
	word := strings.Join(strings.FieldsFunc(value[:end], func(char rune) bool { return !unicode.IsLetter(char) }), "_")
	// "done | blocked" is the menu, not a choice.
	remark := strings.TrimLeft(value[end:], "|/, `")
	if !slices.Contains(valid, word) || slices.ContainsFunc(valid, func(other string) bool { return strings.HasPrefix(remark, other) }) {
		return ""
	}
	return word
}
