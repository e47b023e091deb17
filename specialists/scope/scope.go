// Package scope says which files of a checkout a specialist may write, and whether two writers could meet.
package scope

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"orca-delegate/receipts/problem"
)

const (
	maxPatterns  = 1000 // in a scope, with braces expanded
	maxGlobBytes = 1024
	wildcards    = "*?["
	anyDepth     = "**"
)

// Scope is globs relative to a checkout, as Parse returns them. An empty one is read-only.
type Scope []string

// pattern is a glob without braces, split into path segments.
type pattern []string

// Parse checks and tidies globs. A name without wildcards covers that file, or that folder and all below.
func Parse(globs []string) (Scope, error) {
	var parsed Scope
	room := maxPatterns
	for _, glob := range globs {
		tidy, patterns, err := parseGlob(glob)
		if room -= len(patterns); err == nil && room < 0 {
			err = errTooMany
		}
		if err != nil {
			return nil, problem.Input("invalid_scope", "the write scope %.200q %v", glob, err)
		}
		if !slices.Contains(parsed, tidy) {
			parsed = append(parsed, tidy)
		}
	}
	return parsed, nil
}

// Matches reports whether the scope holds a path that is relative to the checkout. It does not look at the disk.
func (s Scope) Matches(relative string) bool {
	if !filepath.IsLocal(relative) {
		return false
	}
	names := strings.Split(path.Clean(filepath.ToSlash(relative)), "/")
	return slices.ContainsFunc(s.patterns(), func(p pattern) bool { return p.spans(names, matchName) })
}

var errTooMany = fmt.Errorf("makes more than %d patterns; name their folder instead", maxPatterns)

func parseGlob(glob string) (tidy string, patterns []pattern, err error) {
	glob = filepath.ToSlash(strings.TrimSpace(glob))
	switch {
	case glob == "":
		return "", nil, errors.New(`is empty; give a glob such as "src/**"`)
	case len(glob) > maxGlobBytes:
		return "", nil, fmt.Errorf("is longer than %d bytes", maxGlobBytes)
	case strings.HasPrefix(glob, "!"):
		return "", nil, errors.New("is an exclusion; list only what may be written")
	case strings.Contains(glob, `\`):
		return "", nil, errors.New("holds a backslash; separate folders with /")
	case !doublestar.ValidatePattern(glob):
		return "", nil, errors.New("has an unclosed or empty bracket")
	}
	if tidy = path.Clean(glob); tidy == "." {
		tidy = anyDepth
	} else if strings.HasSuffix(glob, "/") && !strings.HasSuffix(tidy, anyDepth) {
		tidy = path.Join(tidy, anyDepth)
	}
	alternatives := expandBraces(tidy)
	if len(alternatives) > maxPatterns {
		return "", nil, errTooMany
	}
	for _, alternative := range alternatives {
		if !filepath.IsLocal(alternative) || alternative == "~" || strings.HasPrefix(alternative, "~/") || slices.Contains(strings.Split(glob, "/"), "..") {
			return "", nil, errors.New(`must stay inside the checkout and be relative to it, such as "src/**"`)
		}
		segments := strings.Split(path.Clean(alternative), "/")
		// A bracket alone is as likely a folder's name (app/[id]) as a wildcard.
		if !strings.ContainsAny(alternative, "*?") {
			segments = append(segments, anyDepth)
		}
		patterns = append(patterns, segments)
	}
	return tidy, patterns, nil
}

// patterns leaves out a glob that Parse would refuse, which so allows nothing.
func (s Scope) patterns() []pattern {
	var all []pattern
	for _, glob := range s {
		_, patterns, _ := parseGlob(glob)
		all = append(all, patterns...)
	}
	return all
}

// expandBraces stops soon after maxPatterns results.
func expandBraces(glob string) []string {
	var done []string
	for pending := []string{glob}; len(pending) > 0 && len(done) <= maxPatterns; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		before, _, _ := strings.Cut(next, "}")
		open := strings.LastIndexByte(before, '{')
		if open < 0 || len(before) == len(next) {
			done = append(done, next)
			continue
		}
		for choice := range strings.SplitSeq(before[open+1:], ",") {
			pending = append(pending, next[:open]+choice+next[len(before)+1:])
		}
	}
	return done
}

// spans reports whether the pattern accounts for all of segments, where fits compares one with one.
func (p pattern) spans(segments []string, fits func(own, other string) bool) bool {
	// reached[i] says that the pattern so far can account for exactly the first i segments.
	reached := make([]bool, len(segments)+1)
	reached[0] = true
	for _, own := range p {
		if own == anyDepth {
			for i, segment := range segments {
				reached[i+1] = reached[i+1] || reached[i] && !protected(segment)
			}
			continue
		}
		for i, segment := range slices.Backward(segments) {
			reached[i+1] = reached[i] && fits(own, segment)
		}
		reached[0] = false
	}
	return reached[len(segments)]
}

func matchName(segment, name string) bool {
	return segment == name || !protected(name) && doublestar.MatchUnvalidated(segment, name)
}

// protected names can make other programs run commands, so a scope must spell them out.
func protected(name string) bool {
	name = strings.TrimRight(name, ". ") // Windows ignores these
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, ".orca-delegate.yaml")
}
