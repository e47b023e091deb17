package roles

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"orca-delegate/receipts/problem"
)

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func header(keys string) string { return "---\n" + keys + "\n---\n" }

func TestBuiltInRoles(t *testing.T) {
	var names []string
	for _, role := range List("", "") {
		names = append(names, role.Name)
		writes := role.Name == "implementer"
		if role.Unusable != "" || role.Instructions == "" || role.Source != BuiltIn || role.ReadOnly == writes || (len(role.Write) > 0) != writes {
			t.Errorf("got %+v", role)
		}
	}
	if want := []string{"implementer", "planner", "reviewer", "scout", "verifier"}; !slices.Equal(names, want) {
		t.Errorf("got %v", names)
	}
	if _, err := Load("", "", "reviwer"); !problem.Is(err, "role_unknown") || !strings.Contains(err.Error(), `closest is "reviewer"`) {
		t.Errorf("got %v", err)
	}
}

func TestRolesAsTheirToolsWriteThem(t *testing.T) {
	for _, test := range []struct {
		path, text string
		want       Role
	}{
		{
			".claude/agents/team/file.md",
			header("name: a\ndescription: Use it. Examples: <example>user: \"hi\" #1</example>\ntools: Read, Agent(x, y)\nmodel: Sonnet\ncolor: red") + "\nOne.\n\n---\nTwo.\n",
			Role{
				Description: `Use it. Examples: <example>user: "hi" #1</example>`, Instructions: "One.\n\n---\nTwo.",
				Runner: "claude", Model: "sonnet", ReadOnly: true, AllowTools: []string{"Read", "Agent(x, y)"},
			},
		},
		{".claude/agents/a.md", header("model: inherit\ndisallowedTools: [Write, Edit]"), Role{ReadOnly: true, DenyTools: []string{"Write", "Edit"}}},
		{".claude/agents/a.md", header("tools: \"*\"\nmodel: t2"), Role{Model: "t2"}},
		{
			".claude/agents/a.md", header("permissionMode: bypassPermissions"),
			Role{Notes: []string{"permissionMode bypassPermissions is not applied; the runner's own prompts stay"}},
		},
		{
			".pi/agent/agents/a.MD", "\ufeff\r\n---\r\nTools:\r\n  - edit\r\nmodel: x/y\r\nthinking: High\r\n--- \r\nOne.\r\nTwo.\r\n",
			Role{Instructions: "One.\nTwo.", Runner: "pi", Model: "x/y", Effort: "high", Write: []string{"**"}, AllowTools: []string{"edit"}},
		},
		{".pi/agents/a.md", "---\reffort: low\r---\rOne.\r", Role{Effort: "low", Instructions: "One."}},
		{".pi/agents/a.md", header("write: docs/*.{md,txt}, README.md"), Role{Write: []string{"docs/*.{md,txt}", "README.md"}}},
	} {
		home := folderWith(t, map[string]string{test.path: test.text})
		got, err := Load(home, t.TempDir(), "A")
		test.want.Name, test.want.Source = "a", filepath.Join(home, test.path)
		if diff := cmp.Diff(test.want, got, cmpopts.IgnoreUnexported(Role{}), cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", test.text, err, diff)
		}
	}
}

func TestARoleThatCannotBeHonouredIsRefusedAlone(t *testing.T) {
	for text, want := range map[string]string{
		header("name: scout\nmaxTurns: 3"):    "scout.md:3: maxTurns is a restriction",
		header("hooks: {PreToolUse: []}"):     "hooks is a restriction",
		header("tools: []"):                   "no tools",
		header("tools: {write: false}"):       "must be a list",
		header("disalowedTools: Write"):       `closest is "disallowedTools"`,
		header("permissionMode: plna"):        `closest is "plan"`,
		header("model: --skip-permissions"):   "one name",
		header("tools: read\nTools: write"):   "same key",
		"---\ntools: read\nNo closing line\n": "never closed",
		header("description: caf\xe9"):        "not valid UTF-8",
	} {
		checkout := folderWith(t, map[string]string{".pi/agents/scout.md": text, ".pi/agents/README.md": "# Agents"})
		if _, err := Load("", checkout, "scout"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
		listed := List("", checkout)
		if unusable := slices.DeleteFunc(slices.Clone(listed), func(role Role) bool { return role.Unusable == "" }); len(listed) != 5 || len(unusable) != 1 {
			t.Errorf("%q: %d roles, %d unusable", text, len(listed), len(unusable))
		}
	}
}

func TestAProjectsRoleGrantsNothing(t *testing.T) {
	home := folderWith(t, map[string]string{".pi/agents/docs.md": header("write: [docs]\ntools: read, edit\ndisallowedTools: bash")})
	checkout := folderWith(t, map[string]string{
		".claude/agents/scout.md":   header("tools: Read, Write"),
		".pi/agents/helper.md":      header("write: true"),
		".pi/agents/docs.md":        header("write: ['**']\ntools: Edit, Bash"),
		".pi/agents/implementer.md": header("write: [src]"),
	})
	for name, want := range map[string][]string{"scout": nil, "helper": nil, "docs": {"docs"}, "implementer": {"src"}} {
		role, err := Load(home, checkout, name)
		if err != nil || !slices.Equal(role.Write, want) || !strings.HasPrefix(role.Source, checkout) || (len(role.Notes) == 0) != (name == "implementer") {
			t.Errorf("got %+v, %v", role, err)
		}
	}
	if docs, _ := Load(home, checkout, "docs"); !slices.Equal(docs.AllowTools, []string{"Edit"}) || !slices.Equal(docs.DenyTools, []string{"bash"}) {
		t.Errorf("got %+v", docs)
	}
}

func TestForAnotherRunner(t *testing.T) {
	role := Role{Name: "a", Runner: "claude", Model: "opus", Effort: "max", AllowTools: []string{"Read", "Glob", "WebFetch"}, DenyTools: []string{"Bash"}}
	got, err := role.For("pi")
	if err != nil || got.Model+got.Effort != "" || len(got.Notes) != 1 ||
		!slices.Equal(got.AllowTools, []string{"read", "find", "WebFetch"}) || !slices.Equal(got.DenyTools, []string{"bash"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	role.DenyTools = []string{"Bash(rm *)"}
	if got, err := role.For("claude"); err != nil || got.Model != "opus" {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := role.For("pi"); !problem.Is(err, "role_unsupported") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(header("description: a: b\ntools: read, (edit\nwrite: [a]") + "Body")
	f.Fuzz(func(t *testing.T, text string) {
		role, _ := parse("a.md", text, pi)
		if role.ReadOnly && len(role.Write) > 0 || len(role.confinedTo(Role{}).Write) > 0 {
			t.Errorf("%+v may write", role)
		}
	})
}
