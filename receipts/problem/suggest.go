package problem

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestWord keeps the quadratic comparison cheap; nothing that can be mistyped is longer.
const longestWord = 128

// Closest returns the candidate that word is most likely a slip for, or "" when none is near.
func Closest(word string, candidates []string) string {
	if len(word) > longestWord {
		return ""
	}
	closest, shortest := "", max(2, len(word)/3)+1
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < shortest {
			closest, shortest = candidate, distance
		}
	}
	return closest
}

// Suggest returns a clause such as `; closest is "reviewer"` to end a message with, or "".
func Suggest(word string, candidates []string) string {
	if closest := Closest(word, candidates); closest != "" {
		return fmt.Sprintf("; closest is %q", closest)
	}
	return ""
}
