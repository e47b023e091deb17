package runners

import "strings"

// Interjection goes before a user's words in Turn.Earlier.
const Interjection = "[User interjected] "

// Compare says how the text that an agent recorded relates to the text that was sent.
func Compare(sent, recorded string) Delivery {
	switch {
	case sent == recorded:
		return Exact
	case normalize(sent) == normalize(recorded):
		return Normalized
	default:
		return Altered
	}
}

func normalize(text string) string {
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}
