package reports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
)

// Revision identifies the content of a checkout. It is zero outside Git.
type Revision struct {
	Commit string `json:"commit,omitempty"` // empty before the first commit
	Tree   string `json:"tree,omitempty"`   // Git's id for the files as they were, untracked ones included; equal content has an equal id
	Dirty  bool   `json:"dirty,omitempty"`  // Tree is not the commit's own
}

// String is the commit, followed by "+" and the tree when that differs.
func (r Revision) String() string {
	if r.Dirty {
		return r.Commit + "+" + r.Tree
	}
	return r.Commit
}

// Snapshot returns a checkout's revision. It adds objects to the repository and changes nothing else there:
// not the index, the stash or a ref. It takes no lock, so any number may run at once.
func Snapshot(ctx context.Context, checkout string) (Revision, error) {
	parsed, err := git(ctx, checkout, "rev-parse", "--git-path", "index", "--revs-only", "HEAD", "HEAD^{tree}")
	if errors.Is(err, exec.ErrNotFound) || err != nil && strings.Contains(err.Error(), "not a git repository") {
		return Revision{}, nil
	}
	var revision Revision
	index, committed := parsed, ""
	if lines := strings.Split(parsed, "\n"); len(lines) > 2 { // before the first commit there is only the path
		head := lines[len(lines)-2:]
		index, revision.Commit, committed = strings.Join(lines[:len(lines)-2], "\n"), head[0], head[1]
	}
	if err == nil {
		if !filepath.IsAbs(index) {
			index = checkout + string(filepath.Separator) + index // not tidied: ".." must follow links
		}
		revision.Tree, err = writeTree(ctx, checkout, index)
	}
	if err != nil {
		return Revision{}, problem.Failed("revision_unknown", "cannot take a snapshot of %s: %w", checkout, err)
	}
	revision.Dirty = revision.Tree != committed
	return revision, ctx.Err()
}

// writeTree stages everything in a copy of the index, whose cached file times spare Git from reading unchanged files.
func writeTree(ctx context.Context, checkout, index string) (string, error) {
	scratch, err := os.MkdirTemp("", "orca-delegate-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // only a temporary folder is left
	private := filepath.Join(scratch, "index")
	if err := copyIndex(index, private); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	withIndex := func(args ...string) (string, error) {
		command := gitCommand(ctx, checkout, args...)
		command.Env = append(command.Env, "GIT_INDEX_FILE="+private)
		return output(command)
	}
	// Status 1 says that some path could not be added, such as an unreadable file or an empty nested repository.
	_, err = withIndex("add", "--all", "--ignore-errors", ".")
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		return "", err
	}
	return withIndex("write-tree")
}

// copyIndex keeps the index's time, by which Git knows to reread a file that changed in the same instant.
func copyIndex(index, private string) error {
	info, err := os.Stat(index)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(index)
	if err != nil {
		return err
	}
	return cmp.Or(os.WriteFile(private, content, 0o600), os.Chtimes(private, info.ModTime(), info.ModTime()))
}

// Diff returns the patch from one revision of a checkout to another.
func Diff(ctx context.Context, checkout string, from, to Revision) (string, error) {
	patch, err := diffTrees(ctx, checkout, from, to, "--patch", "--find-renames")
	if patch != "" {
		patch += "\n"
	}
	return patch, err
}

func diffTrees(ctx context.Context, checkout string, from, to Revision, options ...string) (string, error) {
	trees := []string{cmp.Or(from.Tree, from.Commit), cmp.Or(to.Tree, to.Commit)}
	if slices.ContainsFunc(trees, func(id string) bool { return id == "" || strings.HasPrefix(id, "-") }) {
		return "", problem.Failed("revision_unknown", "there is no diff, because %s had no Git revision", checkout)
	}
	listed, err := git(ctx, checkout, slices.Concat([]string{"diff-tree", "-r", "--relative", "--no-ext-diff", "--no-textconv"}, options, trees)...)
	if err != nil {
		return "", problem.Failed("revision_unknown", "cannot compare %s with %s: %w", from, to, err)
	}
	return listed, nil
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	return output(gitCommand(ctx, dir, args...))
}

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "core.splitIndex=false",
		"-c", "core.safecrlf=false", "-c", "core.quotePath=false",
	}, args...)...)
	command.Dir = dir
	// Inside a Git hook these point at the hook's repository, whatever the folder.
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
	command.Env = append(command.Env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0")
	return command
}

// output returns what a command printed, without the last line end.
func output(command *exec.Cmd) (string, error) {
	printed, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git: %s (%w)", strings.TrimSpace(string(exit.Stderr)), err)
	}
	return strings.TrimSuffix(string(printed), "\n"), err
}

func splitNul(listed string) []string {
	return strings.FieldsFunc(listed, func(char rune) bool { return char == 0 })
}
