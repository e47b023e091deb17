package orcaclient

import (
	"strings"

	"orca-delegate/receipts/problem"
)

// maxBatchLine is the longest command line that cmd.exe takes.
const maxBatchLine = 8191

// batchCommandLine quotes args so that cmd.exe hands them to a .cmd shim's program unchanged.
// It has no build constraint so that it is tested on every system.
func batchCommandLine(script string, args []string) (string, error) {
	words := []string{batchWord(script)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", notSent(problem.Input("text_not_passable", "%s cannot be given text with line breaks, because cmd.exe would cut it; point ORCA_CLI_COMMAND at orca.exe", script))
		}
		words = append(words, batchWord(arg))
	}
	line := `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`
	if len(line) > maxBatchLine {
		return "", tooLarge("the command line", len(line), maxBatchLine)
	}
	return line, nil
}

// batchWord doubles quotes, which keeps cmd.exe inside the quoted word where & and | are plain.
func batchWord(word string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	backslashes := 0
	for _, char := range []byte(word + `"`) {
		switch char {
		case '"':
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			quoted.WriteString(`%%cd:~,%`) // a percent sign, then an empty expansion that breaks up any %NAME%
		default:
			quoted.WriteByte(char)
		}
		if backslashes++; char != '\\' {
			backslashes = 0
		}
	}
	return strings.TrimSuffix(quoted.String(), `"`)
}
