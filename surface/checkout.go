package surface

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Checkout returns the real path of the Git top level above dir, or of dir itself if there is none.
func Checkout(dir string) string {
	dir = realPath(dir)
	top, found := climb(dir, isTopLevel)
	if !found {
		return dir
	}
	return top
}

// isTopLevel accepts a repository, and the .git file of a linked worktree or a submodule.
func isTopLevel(dir string) bool {
	if info, err := os.Stat(filepath.Join(dir, ".git")); err != nil || !info.IsDir() {
		return err == nil
	}
	_, err := os.Stat(filepath.Join(dir, ".git", "HEAD"))
	return err == nil
}

// climb returns the nearest folder, from dir upwards, that matches.
func climb(dir string, matches func(string) bool) (string, bool) {
	for !matches(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
	return dir, true
}

// realPath leaves a folder that no longer exists as it was spelled.
func realPath(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// within reports whether dir is in the workspace with no other repository between them. It compares
// files, since many file systems accept several spellings of one path.
func within(workspace, dir string) bool {
	root, err := os.Stat(workspace)
	if err != nil {
		return false
	}
	isRoot := func(folder string) bool {
		info, err := os.Stat(folder)
		return err == nil && os.SameFile(root, info)
	}
	nearest, found := climb(realPath(dir), func(folder string) bool { return isRoot(folder) || isTopLevel(folder) })
	return found && isRoot(nearest)
}

// workspaceFolder finds a workspace on the caller's file system. Its id is REPO::PATH, with
// ::workspace:UUID behind it where several share a folder; a folder workspace's id holds no path.
func workspaceFolder(ctx context.Context, caller Caller, worktree string) (string, error) {
	_, path, _ := strings.Cut(worktree, "::")
	path, _, _ = strings.Cut(path, "::workspace:")
	if path == "" && caller.getenv("ORCA_WORKSPACE_ID") == worktree {
		path = caller.getenv("ORCA_WORKSPACE_ROOT")
	}
	if path == "" {
		return "", fmt.Errorf("the tab's workspace %q names no folder", worktree)
	}
	if caller.host() != wslHost || filepath.IsAbs(path) && !strings.HasPrefix(path, "//") {
		return path, nil
	}
	translated, err := exec.CommandContext(ctx, "wslpath", "-u", path).Output()
	if err != nil {
		return "", fmt.Errorf("wslpath cannot find the workspace %s: %w", path, err)
	}
	return strings.TrimSuffix(string(translated), "\n"), nil
}
