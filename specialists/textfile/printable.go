package textfile

import (
	"strings"
	"unicode"
)

// controlPictures is where Unicode keeps a visible symbol for each ASCII control character.
const controlPictures = 0x2400

// Printable returns text that cannot move the cursor, repaint a terminal or reorder what is shown.
// Tabs and line ends stay; every other control character becomes a visible symbol, so nothing is hidden.
func Printable(text string) string {
	return strings.Map(visible, strings.ReplaceAll(text, "\r\n", "\n"))
}

// OneLine returns printable text on one line, cut to limit characters with an ellipsis. Zero means no limit.
func OneLine(text string, limit int) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		for _, char := range word {
			if line = append(line, visible(char)); limit > 0 && len(line) > limit {
				return string(line[:limit-1]) + "…"
			}
		}
	}
	return string(line)
}

func visible(char rune) rune {
	switch {
	case char == '\n' || char == '\t':
		return char
	case char < ' ':
		return controlPictures + char
	case unicode.IsControl(char), reorders(char):
		return unicode.ReplacementChar
	}
	return char
}

// reorders leaves out the plain direction marks, which right-to-left prose needs.
func reorders(char rune) bool {
	return char >= '\u202a' && char <= '\u202e' || char >= '\u2066' && char <= '\u2069'
}
