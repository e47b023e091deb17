package runners

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
)

// ReadTranscript decodes the lines of a JSONL file from a byte position, and returns where to go on from.
// An unfinished last line is left for the next call, a line that is no Entry is skipped,
// and a file that does not exist yet is empty.
func ReadTranscript[Entry any](path string, position int64) (entries []Entry, next int64, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, position, nil
	} else if err != nil {
		return nil, position, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(position, io.SeekStart); err != nil {
		return nil, position, err
	}
	lines := wholeLines(file)
	for lines.Scan() {
		position += int64(len(lines.Bytes()))
		var entry Entry
		if json.Unmarshal(lines.Bytes(), &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, position, lines.Err()
}

// wholeLines scans lines that end in LF, which each of them keeps.
func wholeLines(source io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, MaxLine)
	searched := 0 // a long line comes in many reads; searching it again each time would be quadratic
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		at := bytes.IndexByte(data[searched:], '\n')
		if at < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := searched + at + 1
		searched = 0
		return end, data[:end], nil
	})
	return lines
}
