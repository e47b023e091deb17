package reports

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"orca-delegate/receipts/problem"
)

// maxUnversioned is how many files are tracked in a folder outside Git.
const maxUnversioned = 250_000

// Mark is the state of a checkout at the start of a turn.
type Mark struct {
	Revision Revision

	checkout string
	files    map[string]stamp // only outside Git
}

type stamp struct{ size, modified int64 }

// Change is a file that changed during a turn. The checkout is shared, so only Written lays it to the specialist.
type Change struct {
	Path    string `json:"path"`
	Written bool   `json:"written,omitempty"` // the specialist's own tools wrote it
	Outside bool   `json:"outside,omitempty"` // it is outside the write scope
}

// TakeMark notes the state of a checkout. Outside Git it goes by sizes and times.
func TakeMark(ctx context.Context, checkout string) (Mark, error) {
	revision, err := Snapshot(ctx, checkout)
	mark := Mark{Revision: revision, checkout: checkout}
	if err == nil && revision.Tree == "" {
		mark.files, err = stampFiles(ctx, checkout)
	}
	return mark, err
}

// Changed returns the files that were added, changed or removed since the mark, sorted, and the revision now.
// Files that Git ignores do not count.
func Changed(ctx context.Context, since Mark) ([]string, Revision, error) {
	if since.files == nil && since.Revision.Tree == "" {
		return nil, Revision{}, problem.Failed("revision_unknown", "the checkout's state at the start of the turn is not known")
	}
	revision, err := Snapshot(ctx, since.checkout)
	if err != nil || since.files == nil && revision.Tree == since.Revision.Tree {
		return nil, revision, err
	}
	if since.files == nil {
		listed, err := diffTrees(ctx, since.checkout, since.Revision, revision, "--name-only", "-z")
		return splitNul(listed), revision, err
	}
	now, err := stampFiles(ctx, since.checkout)
	if err != nil {
		return nil, revision, err
	}
	for name, before := range since.files {
		if after, exists := now[name]; exists && after == before {
			delete(now, name)
		} else {
			now[name] = after
		}
	}
	return slices.Sorted(maps.Keys(now)), revision, nil
}

// Attribute joins what Changed found with what the specialist's tools wrote, as their events name it.
// inScope judges a path relative to the checkout.
func Attribute(checkout string, changed, written []string, inScope func(relative string) bool) []Change {
	wrote := map[string]bool{}
	for _, name := range changed {
		wrote[name] = false
	}
	for _, name := range written {
		if _, source, err := locate(checkout, name); err == nil {
			name = source
		} else if relative, err := filepath.Rel(checkout, name); err == nil && filepath.IsLocal(relative) {
			name = relative // its folder is gone
		}
		wrote[filepath.ToSlash(filepath.Clean(name))] = true
	}
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(wrote)) {
		changes = append(changes, Change{Path: name, Written: wrote[name], Outside: !filepath.IsLocal(name) || !inScope(name)})
	}
	return changes
}

func stampFiles(ctx context.Context, folder string) (map[string]stamp, error) {
	stamps := map[string]stamp{}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read now cannot be compared later
		case len(stamps) == maxUnversioned:
			return problem.Failed("revision_unknown", "%s is not in Git and has over %d files, so changes are not tracked", folder, maxUnversioned)
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil {
				stamps[name] = stamp{info.Size(), info.ModTime().UnixNano()}
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return stamps, nil
}
