package briefs

import (
	"strings"
	"unicode"
)

// normalize reduces text to what it says: lower-case words and signs, each after a space.
// Wrapping, list markers, emphasis and sentence punctuation go; operators stay, since != is not ==.
func normalize(text string) string {
	var words strings.Builder
	words.Grow(len(text) + len(text)/4)
	for line := range strings.Lines(text) {
		for length := markerLength(line); length > 0; length = markerLength(line) {
			line = line[length:]
		}
		if strings.Trim(line, "-= \t\r\n") == "" {
			continue
		}
		inWord := false
		for _, char := range line {
			wordChar := isWordChar(char)
			// Scripts without spaces are taken a character at a time.
			joins := wordChar && (char < '\u2e80' || !unicode.In(char, unicode.Han, unicode.Hiragana, unicode.Katakana))
			if wordChar || isSign(char) {
				if !inWord || !joins {
					words.WriteByte(' ')
				}
				words.WriteRune(unicode.ToLower(char))
			}
			inWord = joins
		}
	}
	return words.String()
}

func isWordChar(char rune) bool {
	return unicode.IsLetter(char) || unicode.IsDigit(char) || char > unicode.MaxASCII && unicode.IsMark(char)
}

func isSign(char rune) bool {
	return char != ' ' && char != '`' && (unicode.IsSymbol(char) || strings.ContainsRune("!&%/-", char))
}

// markerLength is the length of the bullet, number or quote mark that a line starts with, indentation included, or 0.
func markerLength(line string) int {
	rest := strings.TrimLeft(line, " \t")
	afterDigits := strings.TrimLeft(rest, "0123456789")
	markers := "-+*>"
	if len(afterDigits) < len(rest) {
		markers = ".)"
	}
	if afterDigits == "" || strings.IndexByte(markers, afterDigits[0]) < 0 ||
		len(afterDigits) > 1 && strings.IndexByte(" \t\r\n", afterDigits[1]) < 0 {
		return 0
	}
	return len(line) - len(afterDigits) + 1
}

// cutWords removes the first occurrence of phrase from normalized words, as whole words.
func cutWords(words, phrase string) (rest string, found bool) {
	before, after, found := strings.Cut(words+" ", phrase+" ")
	if !found {
		return words, false
	}
	return strings.TrimSuffix(before+" "+after, " "), true
}

func hasWords(words, phrase string) bool { return strings.Contains(words+" ", phrase+" ") }
