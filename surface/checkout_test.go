package surface

import (
	"os"
	"path/filepath"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCheckoutsAndWorkspaces(t *testing.T) {
	root := realPath(t.TempDir())
	for _, file := range []string{
		"repo/.git/HEAD", "repo/src/deep/f", "repo/nested/.git/HEAD", "repo/linked/.git", "repo/linked/src/f",
		"repo/stray/.git/f", "repo-two/f", "notes/sub/f",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, file)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, file), nil, 0o600))
	}
	for _, test := range []struct {
		dir, checkout, workspace string
		within                   bool
	}{
		{"repo", "repo", "repo", true},
		{"repo/src/deep", "repo", "repo", true},
		{"repo/stray", "repo", "repo", true},
		{"repo/nested", "repo/nested", "repo", false},
		{"repo/linked/src", "repo/linked", "repo", false},
		{"repo/linked/src", "repo/linked", "repo/linked", true},
		{"repo-two", "repo-two", "repo", false},
		{"repo", "repo", "repo/src", false},
		{"repo", "repo", "missing", false},
		{"notes/sub", "notes/sub", "notes", true},
	} {
		dir := filepath.Join(root, test.dir)
		if got := Checkout(dir); got != filepath.Join(root, test.checkout) {
			t.Errorf("the checkout of %s is %s", test.dir, got)
		}
		if got := within(filepath.Join(root, test.workspace), dir); got != test.within {
			t.Errorf("%s within %s: %v", test.dir, test.workspace, got)
		}
	}
}
