package checks

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// maxOutput is how much of a command's output is kept. Failures are summed up at the end.
const maxOutput = 8 << 10

// tail keeps the end of what is written to it.
type tail struct {
	kept  []byte
	total int64
}

func (t *tail) Write(data []byte) (int, error) {
	t.total += int64(len(data))
	if t.kept = append(t.kept, data...); len(t.kept) > 2*maxOutput {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-maxOutput:]...)
	}
	return len(data), nil
}

// String returns the output without its colours.
func (t *tail) String() string {
	end := t.kept[max(0, len(t.kept)-maxOutput):]
	text := ansi.Strip(strings.ToValidUTF8(string(end), "\uFFFD"))
	if t.total > maxOutput {
		return fmt.Sprintf("[the last %d of %d bytes]\n%s", maxOutput, t.total, text)
	}
	return text
}
