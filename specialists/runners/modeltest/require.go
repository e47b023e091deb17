package modeltest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Require finds a real runner on PATH and returns the folders that a clean PATH needs for it, Node's included.
// A missing one skips the test, or fails it when CI is "true".
func Require(t testing.TB, runner string) []string {
	t.Helper()
	var folders []string
	for _, program := range []string{runner, "node"} {
		path, err := exec.LookPath(program)
		if err != nil && os.Getenv("CI") == "true" {
			t.Fatalf("this test needs the real %s: %v", program, err)
		} else if err != nil {
			t.Skipf("%s is not on PATH", program)
		}
		folders = append(folders, filepath.Dir(path))
	}
	return slices.Compact(folders)
}

// Path is a PATH=… entry with these folders in front of the system's own.
func Path(folders []string) string {
	return "PATH=" + strings.Join(slices.Concat(folders, []string{"/usr/bin", "/bin"}), string(os.PathListSeparator))
}
