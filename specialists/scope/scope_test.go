package scope_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/scope"
)

func TestParse(t *testing.T) {
	got, err := scope.Parse([]string{"./src//a.go", " docs/ ", ".", "**"})
	if want := (scope.Scope{"src/a.go", "docs/**", "**"}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, glob := range []string{"", "/etc", "..", "../x", "a/../../x", "**/../x", "{a,..}/x", "{/etc,a}", "~/x", "!a", "a[", "{a,b", strings.Repeat("{a,b}", 100)} {
		if _, err := scope.Parse([]string{glob}); !problem.Is(err, "invalid_scope") {
			t.Errorf("%q: got %v", glob, err)
		}
	}
}

func TestMatches(t *testing.T) {
	for _, test := range []struct {
		glob, path string
		want       bool
	}{
		{"src", "src/a/b.go", true},
		{"src", "src2/a.go", false},
		{"src/*", "src/a/b.go", false},
		{"*.md", "docs/a.md", false},
		{"**/*.{go,md}", "a.md", true},
		{"{src,{a,b}/c}", "b/c/d", true},
		{"app/[id]", "app/[id]/page.tsx", true},
		{"**", ".github/ci.yml", true},
		{"**", "../a", false},
		{"**", ".git/hooks/pre-commit", false},
		{"sub", "sub/.GIT/config", false},
		{"*.yaml", ".orca-delegate.yaml", false},
		{".orca-delegate.yaml", ".orca-delegate.yaml", true},
	} {
		if got := (scope.Scope{test.glob}).Matches(test.path); got != test.want {
			t.Errorf("%+v", test)
		}
	}
}

func TestAllowsFollowsEveryWayOut(t *testing.T) {
	checkout, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	if err := os.MkdirAll(filepath.Join(checkout, "src", "deep", "er"), 0o700); err != nil {
		t.Fatal(err)
	}
	linked := filepath.Join(t.TempDir(), "checkout")
	for link, target := range map[string]string{
		checkout + "/src/out":      home,
		checkout + "/src/dangling": "../secret/new",
		checkout + "/src/loop":     "loop",
		checkout + "/src/down":     "deep/er",
		checkout + "/alias":        "src",
		linked:                     checkout,
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	for path, want := range map[string]bool{
		"src/new/file.go": true, "./src/../src/a": true, "alias/a": true, checkout + "/src/a": true, linked + "/src/a": true,
		"README.md": false, "src/../a": false, "src/out/a": false, "src/out/../a": false, "src/down/../../a": false,
		"src/none/../out/a": false, "src/dangling": false, "src/loop": false, "": false,
	} {
		if err := (scope.Scope{"src"}).Allows(linked, path); (err == nil) != want {
			t.Errorf("%q: got %v", path, err)
		}
	}
	for _, path := range []string{"~/a", "@~/a", "@../a", "@" + home + "/a", "file://" + home + "/a", ".git/config"} {
		if err := (scope.Scope{"**"}).Allows(checkout, path); !problem.Is(err, "outside_scope") {
			t.Errorf("%q: got %v", path, err)
		}
	}
	if err := scope.Scope(nil).Allows(checkout, "src/a"); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("got %v", err)
	}
}

func TestComparisonsAreUseful(t *testing.T) {
	for _, test := range []struct {
		a, b             string
		overlaps, covers bool
	}{
		{"src", "docs", false, false},
		{"src", "src2", false, false},
		{"src", "SRC/a", true, false},
		{"src/**", "src/a/*.go", true, true},
		{"**/*.go", "**/*.md", false, false},
		{"**/*.go", "src/*_test.go", true, true},
		{"{a,b}/**", "b/c", true, true},
		{"a/*", "a/**", true, false},
		{"**", ".git/hooks", true, false},
	} {
		a, b := scope.Scope{test.a}, scope.Scope{test.b}
		if scope.Overlaps(a, b) != test.overlaps || scope.Covers(a, b) != test.covers {
			t.Errorf("%+v", test)
		}
	}
}

func TestComparisonsAreSound(t *testing.T) {
	names := []string{"a", "b", "ab", "ba", "aa", ".git", "[ab]"}
	paths := slices.Clone(names)
	for i := 0; strings.Count(paths[i], "/") < 2; i++ {
		for _, name := range names {
			paths = append(paths, paths[i]+"/"+name)
		}
	}
	segment := rapid.SampledFrom(append([]string{"**", "**", "*", "?", "a*", "*a", "a*a", "?b", "[!a]*", "{a,b*}", "{a/b,**}", ".g*"}, names...))
	scopes := rapid.Custom(func(t *rapid.T) scope.Scope {
		return scope.Scope{strings.Join(rapid.SliceOfN(segment, 1, 3).Draw(t, "segments"), "/")}
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := scopes.Draw(t, "a"), scopes.Draw(t, "b")
		overlaps, covers := scope.Overlaps(a, b), scope.Covers(a, b)
		if !scope.Covers(a, a) || overlaps != scope.Overlaps(b, a) {
			t.Fatal("a scope must cover itself, and overlap must be mutual")
		}
		for _, path := range paths {
			if inA, inB := a.Matches(path), b.Matches(path); inB && (inA && !overlaps || !inA && covers) {
				t.Fatalf("%s: overlaps %v, covers %v", path, overlaps, covers)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("./{a,b/{c,[d-f]}}/**/", "b/c/x")
	f.Fuzz(func(t *testing.T, glob, path string) {
		parsed, err := scope.Parse([]string{glob})
		if err == nil && parsed.Matches(path) && !scope.Overlaps(parsed, parsed) {
			t.Errorf("%q holds %q but does not overlap itself", parsed, path)
		}
	})
}
