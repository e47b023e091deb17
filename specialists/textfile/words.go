package textfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mattn/go-shellwords"
)

// Words splits a command line into an argv, expanding nothing.
// It refuses shell operators, at which the parser would drop the rest of the line.
func Words(line string) ([]string, error) {
	line = strings.TrimSpace(line)
	parser := &shellwords.Parser{}
	words, err := parser.Parse(line)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q has an unclosed quote or an unquoted bracket", OneLine(line, 80))
	case parser.Position >= 0:
		return nil, fmt.Errorf("%q needs a shell, and commands run without one; use a script, or sh -c '…'", OneLine(line, 80))
	case len(words) == 0:
		return nil, errors.New("the command is empty")
	}
	return words, nil
}
