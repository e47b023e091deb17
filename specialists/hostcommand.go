package specialists

import (
	"runtime"
	"strings"
	"unicode"

	"orca-delegate/receipts/problem"
)

// hostCommand is the line that Orca types into a new tab's shell. It holds paths and an id, never a user's text.
func hostCommand(shell string, words ...string) (string, error) {
	if shell == "" && runtime.GOOS == "windows" {
		shell = "powershell"
	}
	// A profile that waits for one key swallows the first space, not the first letter.
	line := "  "
	quote, unsafe := quotePOSIX, ""
	switch strings.ToLower(shell) {
	case "powershell", "pwsh":
		line, quote = line+" &", quotePowerShell
	case "cmd":
		quote, unsafe = func(word string) string { return `"` + word + `"` }, `"%!`
	case "nu":
		line, quote, unsafe = line+" run-external", func(word string) string { return "'" + word + "'" }, "'"
	}
	for _, word := range words {
		if strings.ContainsFunc(word, unicode.IsControl) || strings.ContainsAny(word, unsafe) {
			return "", problem.Input("path_unusable", "the path %q cannot be typed into a shell safely; move it to a plainer one", word)
		}
		line += " " + quote(word)
	}
	return line, nil
}

// quotePOSIX also suits fish, in whose single quotes a backslash escapes.
func quotePOSIX(word string) string {
	plain := func(r rune) bool {
		return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/._-", r))
	}
	if strings.TrimFunc(word, plain) == "" {
		return word
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(word) + "'"
}

// quotePowerShell doubles the typographic quotes too, which PowerShell reads as the plain one.
func quotePowerShell(word string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(word) + "'"
}
