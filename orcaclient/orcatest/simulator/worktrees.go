package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"orca-delegate/orcaclient/orcatest/wire"
)

// worktree is a checkout, or a plain folder.
type worktree struct {
	repoID   string
	path     string
	name     string
	branch   string
	main     *worktree // itself, for the folder that was added
	parent   *worktree
	creation string // the clientMutationId that made it
}

func (w *worktree) id() string { return w.repoID + "::" + w.path }

func (w *worktree) row() object {
	head, _ := git(w.path, "rev-parse", "--verify", "--quiet", "HEAD") // A plain folder has none.
	var parent nullable
	if w.parent != nil {
		parent = nullable(w.parent.id())
	}
	return object{
		"id": w.id(), "repoId": w.repoID, "path": w.path, "head": head, "branch": w.branch, "displayName": w.name,
		"isBare": false, "isMainWorktree": w.main == w, "hostId": "local", "parentWorktreeId": parent, "lineage": nil,
		"git": object{"path": w.path, "head": head, "branch": w.branch, "isBare": false, "isMainWorktree": w.main == w},
	}
}

func git(dir string, args ...string) (string, error) {
	out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(string(failure.Stderr)))
	}
	return strings.TrimSpace(string(out)), err
}

func (r *Runtime) findWorktree(selector string) (*worktree, error) {
	var found []*worktree
	for _, w := range r.worktrees {
		names := []string{w.id(), w.path, "id:" + w.id(), "path:" + w.path, "name:" + w.name, "branch:" + w.branch, "branch:" + strings.TrimPrefix(w.branch, "refs/heads/")}
		if slices.Contains(names, selector) {
			found = append(found, w)
		}
	}
	switch len(found) {
	case 0:
		return nil, wire.Bare("selector_not_found")
	case 1:
		return found[0], nil
	}
	return nil, wire.Bare("selector_ambiguous")
}

// findRepo returns a repository's main worktree.
func (r *Runtime) findRepo(selector string) *worktree {
	return newest(r.worktrees, func(w *worktree) bool {
		return w.main == w && slices.Contains([]string{w.repoID, w.path, "id:" + w.repoID, "path:" + w.path, "name:" + filepath.Base(w.path)}, selector)
	})
}

func (r *Runtime) addRepo(c *call) (object, error) {
	path, kind := c.Params.Text("path"), cmp.Or(c.Params.Text("kind"), "git")
	if _, err := git(path, "rev-parse", "--git-dir"); err != nil && kind == "git" {
		return nil, fmt.Errorf("not a valid git repository: %s", path)
	}
	w := r.findRepo(path)
	if w == nil {
		w = &worktree{repoID: uuid.NewString(), path: path}
		w.branch, _ = git(path, "symbolic-ref", "--quiet", "HEAD") // Empty when detached, or in a plain folder.
		w.main, w.name = w, cmp.Or(strings.TrimPrefix(w.branch, "refs/heads/"), filepath.Base(path))
		r.worktrees = append(r.worktrees, w)
	}
	return object{"repo": object{"id": w.repoID, "path": path, "displayName": filepath.Base(path), "kind": kind}}, nil
}

func (r *Runtime) showWorktree(c *call) (object, error) {
	w, err := r.findWorktree(c.Params.Text("worktree"))
	if err != nil {
		return nil, err
	}
	return object{"worktree": w.row()}, nil
}

func (r *Runtime) listWorktrees(c *call) (object, error) {
	var rows []object
	for _, w := range r.worktrees {
		if repo := c.Params.Text("repo"); repo == "" || r.findRepo(repo) == w.main {
			rows = append(rows, w.row())
		}
	}
	return page(c, "worktrees", rows), nil
}

func (r *Runtime) worktreeActivity(c *call) (object, error) {
	states := map[string]string{"idle": "done", "working": "working", "permission": "blocked"}
	var rows []object
	for _, w := range r.worktrees {
		terminals, agents := r.liveTerminals(w), []object{}
		for _, t := range terminals {
			if status := t.agentStatus(); status != "" {
				agents = append(agents, object{"paneKey": t.paneKey(), "state": states[status]})
			}
		}
		rows = append(rows, object{
			"worktreeId": w.id(), "repoId": w.repoID, "hostId": "local", "path": w.path, "branch": w.branch,
			"displayName": w.name, "isMainWorktree": w.main == w, "liveTerminalCount": len(terminals), "agents": agents,
		})
	}
	return page(c, "worktrees", rows), nil
}

func (r *Runtime) createWorktree(c *call) (object, error) {
	main := r.findRepo(c.Params.Text("repo"))
	if main == nil {
		return nil, wire.Bare("repo_not_found")
	}
	key := c.Params.Text("clientMutationId")
	w := newest(r.worktrees, func(w *worktree) bool { return key != "" && w.creation == key && w.main == main })
	if w == nil {
		w = &worktree{repoID: main.repoID, main: main, creation: key}
		if err := w.checkOut(c.Params.Text("name"), c.Params.Text("baseBranch")); err != nil {
			return nil, err
		}
		if !c.Params.Bool("noParent") {
			w.parent, _ = r.findWorktree(cmp.Or(c.Params.Text("parentWorktree"), c.Params.Text("cwdParentWorktree")))
		}
		r.worktrees = append(r.worktrees, w)
		if _, err := r.openTerminal(w, uuid.NewString(), "term_"+uuid.NewString(), nil); err != nil { // Orca gives each a first shell
			return nil, err
		}
	}
	return object{"worktree": w.row(), "lineage": nil, "warnings": []string{}}, nil
}

// checkOut adds the worktree on a new branch, with a number after a name that is taken.
// It goes where Orca puts one, so work in it outlasts the stand-in.
func (w *worktree) checkOut(name, base string) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	if home, err = filepath.EvalSymlinks(home); err != nil {
		return err
	}
	w.name = name
	for n := 2; ; n++ {
		w.branch = "refs/heads/" + w.name
		w.path = filepath.Join(home, "orca", "workspaces", filepath.Base(w.main.path), w.name)
		_, noBranch := git(w.main.path, "show-ref", "--verify", w.branch)
		if _, noFolder := os.Lstat(w.path); noBranch != nil && noFolder != nil {
			break
		}
		w.name = fmt.Sprintf("%s-%d", name, n)
	}
	_, err = git(w.main.path, "worktree", "add", "--no-track", "-b", w.name, "--", w.path, cmp.Or(base, "HEAD"))
	return err
}

func (r *Runtime) removeWorktree(c *call) (object, error) {
	w, err := r.findWorktree(c.Params.Text("worktree"))
	if err != nil {
		return nil, err
	}
	args := []string{"worktree", "remove", w.path}
	if c.Params.Bool("force") {
		args = append(args, "--force")
	}
	if _, err := git(w.main.path, args...); err != nil {
		return nil, err
	}
	_, _ = git(w.main.path, "branch", "--delete", w.name) // Git keeps a branch with unmerged commits.
	r.worktrees = slices.DeleteFunc(r.worktrees, func(other *worktree) bool { return other == w })
	for _, t := range r.liveTerminals(w) {
		r.hangUp(t)
	}
	return object{"removed": true}, nil
}

func (r *Runtime) memory(*call) (object, error) {
	rows := []object{}
	for _, w := range r.worktrees {
		var sessions []object
		for _, t := range r.liveTerminals(w) {
			if !t.survivor && !r.hidden(t) {
				sessions = append(sessions, object{"sessionId": t.ptyID, "paneKey": t.paneKey(), "pid": t.console.PID()})
			}
		}
		if sessions != nil {
			rows = append(rows, object{"worktreeId": w.id(), "repoId": w.repoID, "sessions": sessions})
		}
	}
	return object{"worktrees": rows}, nil
}
