package scope

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
)

const maxLinks = 40

// Allows judges a path as a file tool received it. The error, outside_scope, is written for a model.
// Where tools disagree on what a path means, every reading has to be inside the scope.
func (s Scope) Allows(checkout, path string) error {
	if len(s) == 0 {
		return problem.Failed("outside_scope", "cannot write %s: your access is read-only. Describe the change in your report instead", path)
	}
	for _, reading := range readings(checkout, path) {
		if reason := s.refusal(checkout, reading); reason != "" {
			return problem.Failed("outside_scope", "cannot write %s: %s. You may write only %s. Do not work around this; if the task needs that file, ask or say so in your report",
				path, reason, strings.Join(s, ", "))
		}
	}
	return nil
}

func (s Scope) refusal(checkout, path string) string {
	root, rootErr := resolve(checkout)
	target, err := resolve(path)
	if err = errors.Join(rootErr, err); err != nil {
		return err.Error()
	}
	relative, err := filepath.Rel(root, target)
	switch {
	case err != nil || !filepath.IsLocal(relative):
		return "it leads to " + target + ", outside the checkout"
	case s.Matches(relative):
		return ""
	case slices.ContainsFunc(strings.Split(filepath.ToSlash(relative), "/"), protected):
		return "no wildcard covers .git or orca-delegate's configuration"
	}
	return filepath.ToSlash(relative) + " is outside your write scope"
}

// readings lists the absolute paths that a tool might take path for.
func readings(checkout, path string) []string {
	var all []string
	// Pi drops a leading @, and takes file URLs.
	for _, written := range slices.Compact([]string{path, strings.TrimPrefix(path, "@")}) {
		if address, err := url.Parse(written); err == nil && address.Scheme == "file" {
			written = filepath.FromSlash(address.Path)
		}
		if first, rest, _ := strings.Cut(filepath.ToSlash(written), "/"); first == "~" {
			home, _ := os.UserHomeDir() // with no home this is the root folder, which is outside too
			written = home + string(filepath.Separator) + rest
		} else if !filepath.IsAbs(written) && first != "" {
			written = checkout + string(filepath.Separator) + written
		}
		// The system follows a link before the ".." after it; most tools tidy the path first.
		all = append(all, written, filepath.Clean(written))
	}
	return slices.Compact(all)
}

// resolve follows links as a write would. Unlike filepath.EvalSymlinks, it goes on where nothing exists yet.
func resolve(path string) (string, error) {
	resolved, pending := splitRoot(path)
	for links := 0; len(pending) > 0; {
		next := filepath.Join(resolved, pending[0])
		pending = pending[1:]
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", errors.New("its links form a loop")
		}
		root, names := splitRoot(target)
		if root != "" {
			resolved = root
		}
		pending = append(names, pending...)
	}
	return filepath.Abs(resolved)
}

// splitRoot returns the root of an absolute path, or "" for a relative one, and the names after it.
func splitRoot(path string) (root string, names []string) {
	root = filepath.VolumeName(path)
	rest := filepath.ToSlash(path[len(root):])
	if strings.HasPrefix(rest, "/") {
		root += string(filepath.Separator)
	}
	return root, strings.Split(rest, "/")
}
