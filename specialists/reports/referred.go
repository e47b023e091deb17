package reports

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"orca-delegate/specialists/textfile"
)

const (
	maxPathBytes     = 1024
	maxMentions      = 50_000
	maxReferredBytes = 16 << 20 // one file that is only mentioned
	ignoreTimeout    = 30 * time.Second
	mayBeSecret      = "it may hold secrets; attach it by name to send it"
)

// collect copies what a draft attaches, then what its text refers to. A file that fails never costs the report.
func collect(draft Draft, dest string) (files []File, skipped []Skipped, gaps []Gap) {
	if draft.Workspace == "" {
		return nil, nil, nil
	}
	var selection Selection
	for _, written := range draft.Attached {
		one, err := Select(draft.Workspace, []string{written})
		for _, chosen := range one.items {
			if err == nil && selection.add(chosen) != nil {
				err = errors.New(overCap())
			}
		}
		selection.Skipped = append(selection.Skipped, one.Skipped...)
		if err != nil {
			selection.skip(written, err.Error())
			gaps = append(gaps, Gap{GapMissing, "the attachment " + written + " was not copied whole"})
		}
	}
	attached := len(selection.items)
	selection.addReferred(draft.Workspace, draft.Summary+"\n"+draft.Text)
	for i, chosen := range selection.items {
		copied, err := copyItem(chosen, dest)
		if err == nil {
			files = append(files, copied)
			continue
		}
		selection.skip(chosen.name, err.Error())
		if i < attached {
			gaps = append(gaps, Gap{GapMissing, "the attachment " + chosen.name + " was not copied"})
		}
	}
	return files, selection.Skipped, gaps
}

func overCap() string {
	return fmt.Sprintf("over the cap of %d files and %s for a report", MaxFiles, textfile.Size(MaxFileBytes))
}

func (s *Selection) addReferred(workspace, text string) {
	words, all := mentions(text)
	if !all {
		s.skip("…", fmt.Sprintf("only the first %d names in the text were looked up", maxMentions))
	}
	var found []item
	seen := map[string]bool{}
	for _, word := range words {
		chosen, reason := s.lookUp(workspace, word)
		if chosen.name == "" || seen[chosen.name] {
			continue
		}
		if seen[chosen.name] = true; reason == "" {
			found = append(found, chosen)
		} else {
			s.skip(chosen.name, reason)
		}
	}
	ignored := ignoredByGit(workspace, found)
	for _, chosen := range found {
		if ignored[chosen.name] {
			s.skip(chosen.name, "Git ignores it, so "+mayBeSecret)
		} else if s.add(chosen) != nil {
			s.skip(chosen.name, overCap())
		}
	}
}

// lookUp returns the file that a word names, if there is one that is not yet chosen, and any reason to leave it.
func (s *Selection) lookUp(workspace, word string) (chosen item, reason string) {
	full := word
	if !filepath.IsAbs(word) {
		full = filepath.Join(workspace, word)
	}
	info, err := os.Lstat(full)
	if err != nil || info.IsDir() {
		return item{}, ""
	}
	folder, source, err := locate(workspace, word)
	if err != nil {
		return item{name: word}, outside
	}
	chosen = item{folder: folder, source: source, name: filepath.ToSlash(source), size: info.Size()}
	switch {
	case s.names[filepath.Join(folder, source)]:
		return item{}, ""
	case looksSecret(chosen.name):
		return chosen, mayBeSecret
	case chosen.size > maxReferredBytes:
		return chosen, "over " + textfile.Size(maxReferredBytes) + "; attach it by name to send it"
	}
	return chosen, unfit(chosen.name, info)
}

// mentions returns, once each, the parts of a text that could be paths, and whether that is all of them.
func mentions(text string) (words []string, all bool) {
	seen := map[string]bool{}
	add := func(word string) {
		if word = barePath(word); word != "" && len(word) <= maxPathBytes && !seen[word] && len(words) <= maxMentions {
			seen[word] = true
			words = append(words, word)
		}
	}
	for line := range strings.Lines(text) {
		// Quoted names may hold spaces and brackets, and need no dot: `Makefile`, "my notes.md", [a](b c.md).
		for _, marks := range [][2]string{{"`", "`"}, {`"`, `"`}, {"](", ")"}} {
			for rest, closed := line, true; closed; {
				var quoted string
				_, rest, _ = strings.Cut(rest, marks[0])
				if quoted, rest, closed = strings.Cut(rest, marks[1]); closed {
					add(quoted)
					if decoded, err := url.PathUnescape(quoted); err == nil {
						add(decoded)
					}
				}
			}
		}
		for word := range strings.FieldsFuncSeq(line, endsPath) {
			if strings.ContainsAny(strings.TrimRight(word, "."), `./\`) {
				add(word)
			}
		}
	}
	return words[:min(len(words), maxMentions)], len(words) <= maxMentions
}

func endsPath(char rune) bool {
	return unicode.IsSpace(char) || strings.ContainsRune("`\"'()[]<>*,;|=", char) || char > unicode.MaxASCII && unicode.IsPunct(char)
}

// barePath drops what prose puts around a path: a line number, an anchor, closing punctuation.
func barePath(word string) string {
	word = strings.TrimPrefix(strings.Trim(word, "<> "), "file://")
	if strings.Contains(word, "://") || strings.HasPrefix(word, `\\`) || strings.HasPrefix(word, "//") {
		return "" // on Windows, even looking at a network path contacts its host
	}
	volume := len(filepath.VolumeName(word))
	if end := strings.IndexAny(word[volume:], ":#"); end >= 0 {
		word = word[:volume+end]
	}
	return strings.TrimRight(word, ".!?")
}

func looksSecret(name string) bool {
	base := strings.ToLower(path.Base(name))
	extension := path.Ext(base)
	if slices.Contains([]string{".example", ".sample", ".template", ".md"}, extension) {
		return false
	}
	return strings.HasPrefix(base, ".env") ||
		slices.Contains([]string{".env", ".pem", ".key", ".p12", ".pfx", ".npmrc", ".netrc", ".pypirc", ".pgpass", ".tfstate", ".tfvars"}, extension) ||
		slices.Contains([]string{"id_rsa", "id_ecdsa", "id_ed25519", "credentials", "credentials.json", ".credentials.json", ".git-credentials", "auth.json"}, base)
}

// ignoredByGit leaves documents out of the question: reports are often saved in an ignored folder.
func ignoredByGit(workspace string, files []item) map[string]bool {
	var names strings.Builder
	for _, file := range files {
		if !slices.Contains([]string{".md", ".markdown", ".txt", ".html", ".pdf", ".csv", ".diff", ".patch", ".png", ".jpg", ".svg"}, strings.ToLower(path.Ext(file.name))) {
			names.WriteString("./" + file.name + "\x00")
		}
	}
	ignored := map[string]bool{}
	if names.Len() == 0 {
		return ignored
	}
	ctx, cancel := context.WithTimeout(context.Background(), ignoreTimeout)
	defer cancel()
	command := gitCommand(ctx, workspace, "check-ignore", "--no-index", "--stdin", "-z")
	command.Stdin = strings.NewReader(names.String())
	listed, _ := output(command) // it fails when nothing is ignored, and outside Git
	for _, name := range splitNul(listed) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored
}
