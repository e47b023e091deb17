package main_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

const projectRoot = "../.."

func docPages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(projectRoot, "docs", "*.md"))
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join(projectRoot, "README.md"), filepath.Join(projectRoot, "CHANGELOG.md")) {
		pages[path] = contentOf(t, path)
	}
	return pages
}

// blocks returns a page's fenced blocks in one language.
func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// The examples that tell a whole story run as they are written, one after the other.
func TestTheStoriesInTheDocsRun(t *testing.T) {
	for page, begins := range map[string]string{"README.md": "orca-delegate start scout", "docs/supervision.md": "orca-delegate start mapper"} {
		w := delegatetest.New(t, delegatetest.Options{Script: func(r modeltest.Request) modeltest.Reply {
			if strings.Contains(r.LastUser, "`finish`") && len(r.ToolResults) == 0 {
				return modeltest.Tool("finish", map[string]string{"status": "done"})
			}
			return modeltest.Reply{Text: "The store has no lock."}
		}})
		stories := blocks(contentOf(t, filepath.Join(projectRoot, page)), "sh")
		story := stories[slices.IndexFunc(stories, func(block string) bool { return strings.HasPrefix(block, begins) })]
		if out := w.Terminal.Run(t, orcatest.Command{Args: []string{"sh", "-ec", story}}); out.Exit != 0 || !strings.Contains(out.Stdout, "The store has no lock.") {
			t.Errorf("%s: %+v", page, out)
		}
	}
}

func TestEveryExampleUsesCommandsAndFlagsThatExistAndEveryFileExampleLoads(t *testing.T) {
	w := newWorld(t)
	examples := regexp.MustCompile(`(?m)^ *(orca-delegate [^#>\n]*)`)
	for path, page := range docPages(t) {
		for _, match := range examples.FindAllStringSubmatch(strings.Join(blocks(page, "sh"), ""), -1) {
			if out := w.Terminal.Run(t, orcatest.Command{Args: []string{"sh", "-c", match[1] + " --help"}}); out.Exit != 0 {
				t.Errorf("%s: %s: %s", path, match[1], out.Stderr)
			}
		}
		for _, block := range blocks(page, "yaml") {
			home := t.TempDir()
			if strings.Contains(block, "steps:") {
				w.WriteFile(t, filepath.Join(home, "config.yaml"), "checks: {tests: {command: 'true'}}")
				w.WriteFile(t, "spec/cache.md", "A cache.")
				w.OK(t, "plan", "check", w.WriteFile(t, "plan.yaml", block), "--home", home)
			} else {
				w.WriteFile(t, filepath.Join(home, "config.yaml"), block)
				w.OK(t, "runners", "--home", home)
			}
		}
	}
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	links := regexp.MustCompile(`\]\(([^)#]+)[^)]*\)`)
	for path, page := range docPages(t) {
		for _, match := range links.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestTheDocsListEveryCode(t *testing.T) {
	listed := contentOf(t, filepath.Join(projectRoot, "docs", "codes.md")) + contentOf(t, filepath.Join(projectRoot, "docs", "orca.md"))
	codes := regexp.MustCompile(`(?:problem\.(?:Failed|Input|Unknown|Pending)\(|problem\.(?:Ask|New)\([\w.]+, |\bfailed\(\w+, |(?:needApproval|Confirm)\(|\b[cC]ode[A-Z]\w* += )"([a-z_]+)"`)
	found := 0
	err := filepath.WalkDir(projectRoot, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{"node_modules", "orcatest", ".git"}, entry.Name()) {
			return filepath.SkipDir
		}
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			for _, match := range codes.FindAllStringSubmatch(contentOf(t, path), -1) {
				if found++; !strings.Contains(listed, "`"+match[1]+"`") {
					t.Errorf("docs/codes.md lacks %s, from %s", match[1], path)
				}
			}
		}
		return err
	})
	if err != nil || found < 100 {
		t.Fatalf("found %d codes: %v", found, err)
	}
}
