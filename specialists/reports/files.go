package reports

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

// The most that one call copies, once folders are expanded.
const (
	MaxFiles     = 500
	MaxFileBytes = 256 << 20 // all files together
)

const (
	maxSkipped = 100
	notRegular = "not a regular file"
	outside    = "outside the workspace"
)

// Selection is files that have been found and weighed, and not yet copied.
type Selection struct {
	Skipped []Skipped

	items []item
	names map[string]bool
	bytes int64
}

// item is the file source inside folder, to be copied as name.
type item struct {
	folder, source, name string
	size                 int64
}

// CopyFiles is Select, then CopyTo.
func CopyFiles(workspace string, paths []string, dest string) ([]File, []Skipped, error) {
	selection, err := Select(workspace, paths)
	if err != nil {
		return nil, nil, err
	}
	files, err := selection.CopyTo(dest)
	return files, selection.Skipped, err
}

// Select expands files and folders and copies nothing, so it also validates a call. A path that is missing or
// outside the workspace, or a call over the cap, is refused whole. Copies keep their path in the workspace.
// With no workspace, paths may be anywhere, and copies keep their last name.
func Select(workspace string, paths []string) (Selection, error) {
	var selection Selection
	for _, written := range paths {
		folder, source, err := locate(workspace, written)
		if errors.Is(err, errOutside) {
			return Selection{}, problem.Input("file_outside", "%s is outside the workspace %s; save it there first", written, workspace)
		}
		if err == nil {
			err = selection.walk(folder, source)
		}
		if errors.Is(err, errOverCap) {
			return Selection{}, problem.Input("too_many_files", "one call takes at most %d files and %s, and %s goes over that; nothing was copied. Name fewer, or send an archive",
				MaxFiles, textfile.Size(MaxFileBytes), written)
		}
		if err != nil {
			return Selection{}, problem.Input("file_unreadable", "cannot read %s: %w", written, err)
		}
	}
	return selection, nil
}

// CopyTo copies the files below dest. A name that is taken gets a number (notes_1.md), unless its file
// is the same already, so a repeat is harmless.
func (s Selection) CopyTo(dest string) ([]File, error) {
	var files []File
	for _, chosen := range s.items {
		copied, err := copyItem(chosen, dest)
		if err != nil {
			return files, problem.Failed("copy_failed", "cannot copy %s: %w; the call is safe to repeat", chosen.name, err)
		}
		files = append(files, copied)
	}
	return files, nil
}

var (
	errOutside = errors.New(outside)
	errOverCap = errors.New("over the cap")
)

// locate returns the real folder that confines a path, and the path within it. The last name may be a link.
func locate(workspace, written string) (folder, source string, err error) {
	if !filepath.IsAbs(written) {
		written = filepath.Join(workspace, written)
	}
	if written, err = filepath.Abs(written); err != nil {
		return "", "", err
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(written))
	if err != nil || workspace == "" {
		return parent, filepath.Base(written), err
	}
	if workspace, err = filepath.Abs(workspace); err != nil {
		return "", "", err
	}
	if folder, err = filepath.EvalSymlinks(workspace); err != nil || written == workspace {
		return folder, ".", err
	}
	source, err = filepath.Rel(folder, filepath.Join(parent, filepath.Base(written)))
	if err != nil || !filepath.IsLocal(source) {
		return "", "", errOutside
	}
	return folder, source, nil
}

func (s *Selection) walk(folder, source string) error {
	top := filepath.Join(folder, source)
	return filepath.WalkDir(top, func(found string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative := filepath.Join(source, strings.TrimPrefix(found, top))
		if entry.IsDir() && !inGit(relative) {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		chosen := item{folder: folder, source: relative, name: filepath.ToSlash(relative), size: info.Size()}
		reason := unfit(chosen.name, info)
		// A secret goes only when it is named by itself.
		if reason == "" && found != top && looksSecret(chosen.name) {
			reason = mayBeSecret
		}
		if reason == "" {
			return s.add(chosen)
		}
		s.skip(chosen.name, reason)
		if entry.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
}

func (s *Selection) add(chosen item) error {
	key := filepath.Join(chosen.folder, chosen.source)
	if s.names[key] {
		return nil
	}
	if len(s.items) == MaxFiles || s.bytes+chosen.size > MaxFileBytes {
		return errOverCap
	}
	if s.names == nil {
		s.names = map[string]bool{}
	}
	s.names[key] = true
	s.items = append(s.items, chosen)
	s.bytes += chosen.size
	return nil
}

func (s *Selection) skip(name, reason string) {
	if len(s.Skipped) < maxSkipped {
		s.Skipped = append(s.Skipped, Skipped{name, reason})
	} else if len(s.Skipped) == maxSkipped {
		s.Skipped = append(s.Skipped, Skipped{"…", "more files were skipped than are listed"})
	}
}

// unfit says why a file is never copied, or returns "".
func unfit(name string, info fs.FileInfo) string {
	switch {
	case inGit(name):
		return "Git's own data"
	case info.Mode()&os.ModeSymlink != 0:
		return "a symbolic link"
	case !info.Mode().IsRegular():
		return notRegular
	case slices.Contains([]string{partialSuffix, ".part", ".crdownload"}, path.Ext(name)):
		return "a partial file"
	}
	return ""
}

func inGit(name string) bool {
	return slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(name)), "/"), ".git")
}
