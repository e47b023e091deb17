package receipts

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestFeedShowsEachEventOnceAndDropsATornLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.jsonl")
	if err := os.WriteFile(path, []byte("1\n2\n99"), 0o600); err != nil {
		t.Fatal(err)
	}
	var seen [2][]int
	var feeds [2]Feed[int]
	for i := range feeds {
		feeds[i] = Feed[int]{Path: path, See: func(event int) { seen[i] = append(seen[i], event) }}
	}
	for _, i := range []int{0, 1, 0} {
		if err := feeds[i].Update(func() (*int, error) { return new(len(seen[i]) + 1), nil }, func() error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
	if err, want := feeds[1].CatchUp(), []int{1, 2, 3, 4, 5}; err != nil || !slices.Equal(seen[0], want) || !slices.Equal(seen[1], want) {
		t.Errorf("saw %v (%v)", seen, err)
	}
}
