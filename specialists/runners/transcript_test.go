package runners

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTranscriptReadsTheSameHoweverItGrows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "transcript.jsonl")
	if entries, next, err := ReadTranscript[string](path, 0); entries != nil || next != 0 || err != nil {
		t.Fatalf("a file that does not exist gave %q, %d, %v", entries, next, err)
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.Just(strings.Repeat("long", 20_000)))).Draw(t, "entries")
		content := []byte("not JSON\n")
		for _, entry := range want {
			line, _ := json.Marshal(entry)
			content = append(append(content, line...), '\n')
		}
		sizes := rapid.SliceOfN(rapid.IntRange(0, len(content)), 0, 4).Draw(t, "sizes")
		var got []string
		var position int64
		for _, size := range slices.Sorted(slices.Values(append(sizes, len(content)))) {
			if err := os.WriteFile(path, content[:size], 0o600); err != nil {
				t.Fatal(err)
			}
			entries, next, err := ReadTranscript[string](path, position)
			if err != nil {
				t.Fatal(err)
			}
			got, position = append(got, entries...), next
		}
		if !slices.Equal(got, want) {
			t.Fatalf("read %.20q, want %.20q", got, want)
		}
	})
}

func TestCompare(t *testing.T) {
	const sent = "Do not push.\r\n\tFix it. "
	for recorded, want := range map[string]Delivery{
		sent:                        Exact,
		"Do not push.\n\tFix it.":   Normalized,
		"Do not push.\n    Fix it.": Altered,
		"Fix it. ":                  Altered,
	} {
		if got := Compare(sent, recorded); got != want {
			t.Errorf("Compare with %q = %s, want %s", recorded, got, want)
		}
	}
}
