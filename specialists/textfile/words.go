package textfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mattn/go-shellwords"
)

// Words splits a command line into an argv, expanding nothing.
// It refuses shell operators and a second line, which the parser would drop or take for arguments.
func Words(line string) ([]string, error) {
	line = strings.ReplaceAll(strings.TrimSpace(line), "\\\n", " ")
	parser := &shellwords.Parser{}
	words, err := parser.Parse(line)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q has an unclosed quote or an unquoted bracket", OneLine(line, 80))
	case parser.Position >= 0, strings.Count(strings.Join(words, ""), "\n") < strings.Count(line, "\n"):
		return nil, fmt.Errorf("%q needs a shell, and commands run without one; use a script, or sh -c '…'", OneLine(line, 80))
	case len(words) == 0:
		return nil, errors.New("the command is empty")
	}
	return words, nil
}
