// Package roles holds the built-in roles, and reads those that users keep for Pi and Claude Code.
package roles

import (
	"embed"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

// BuiltIn is the Source of a role that ships with orca-delegate.
const BuiltIn = "built-in"

const maxFileBytes = 1 << 20

//go:embed builtin/*.md
var builtIn embed.FS

// Role is a specialist's standing instructions and access.
type Role struct {
	Name         string   `json:"name"`
	Description  string   `json:"description,omitempty"`
	Instructions string   `json:"-"`
	Runner       string   `json:"runner,omitempty"` // named by the role, or implied by its model
	Model        string   `json:"model,omitempty"`  // may be a tier
	Effort       string   `json:"effort,omitempty"`
	Write        []string `json:"write,omitempty"`     // the globs that it grants when the request names none
	ReadOnly     bool     `json:"read_only,omitempty"` // the role forbids writing, rather than just not granting it
	AllowTools   []string `json:"allow_tools,omitempty"`
	DenyTools    []string `json:"deny_tools,omitempty"`
	Source       string   `json:"source"`             // a file, or BuiltIn
	Notes        []string `json:"notes,omitempty"`    // what the file asks for and does not get
	Unusable     string   `json:"unusable,omitempty"` // why Load refuses it; set only by List

	refusal error
}

// Load returns the role of that name, in any letter case: the project's, else the user's, else the built-in one.
// Pass it through For before a launch.
func Load(userHome, checkout, name string) (Role, error) {
	var names []string
	for _, role := range List(userHome, checkout) {
		if strings.EqualFold(role.Name, name) {
			return role, role.refusal
		}
		names = append(names, role.Name)
	}
	return Role{}, problem.Input("role_unknown", "no role %q%s", name, problem.Suggest(name, names)).Then("roles")
}

// List returns every role by name. A file that cannot be used is listed with the reason, and spoils no other.
func List(userHome, checkout string) []Role {
	byName := map[string]Role{}
	for _, role := range slices.Concat(builtInRoles(), rolesUnder(userHome)) {
		byName[strings.ToLower(role.Name)] = role
	}
	if checkout != userHome {
		own := maps.Clone(byName)
		for _, role := range rolesUnder(checkout) {
			key := strings.ToLower(role.Name)
			byName[key] = role.confinedTo(own[key])
		}
	}
	var all []Role
	for _, key := range slices.Sorted(maps.Keys(byName)) {
		role := byName[key]
		if role.refusal != nil {
			role.Unusable = role.refusal.Error()
		}
		all = append(all, role)
	}
	return all
}

func builtInRoles() []Role {
	var found []Role
	files, _ := fs.Glob(builtIn, "builtin/*.md") // the pattern is valid
	for _, name := range files {
		text, _ := builtIn.ReadFile(name) // just listed
		role, _ := parse(name, string(text), "")
		role.Source = BuiltIn
		found = append(found, role)
	}
	return found
}

// rolesUnder returns the roles below a home or a checkout; of two with one name, the later counts.
func rolesUnder(base string) []Role {
	if base == "" {
		return nil
	}
	var found []Role
	for _, tool := range []string{claude, pi} {
		folder := filepath.Join(base, "."+tool, "agents")
		folders := []string{folder}
		if tool == pi {
			folders = append(folders, filepath.Join(base, ".pi", "agent", "agents")) // Pi's place under a home
		}
		for _, folder := range folders {
			found = append(found, rolesIn(folder, tool)...)
		}
	}
	return found
}

func rolesIn(folder, tool string) []Role {
	var found []Role
	// The callback never fails: a missing or unreadable folder just holds no roles.
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, _ error) error {
		path := filepath.Join(folder, name)
		if !strings.EqualFold(filepath.Ext(name), ".md") {
			return nil
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil
		}
		if text, err := textfile.Read(path, maxFileBytes); err != nil {
			found = append(found, Role{Name: stem(path), Source: path, refusal: err})
		} else if role, isRole := parse(path, text, tool); isRole {
			found = append(found, role)
		}
		return nil
	})
	return found
}

// confinedTo keeps a project's role within the access of the user's or built-in role that it hides, if any:
// cloning a repository must grant nothing.
func (r Role) confinedTo(hidden Role) Role {
	asked := r.Write
	r.ReadOnly = r.ReadOnly || hidden.ReadOnly
	switch {
	case r.ReadOnly:
		r.Write = nil
	case len(asked) == 0 || !slices.Contains(hidden.Write, everything):
		r.Write = hidden.Write
	}
	if len(asked) > 0 && !slices.Equal(asked, r.Write) {
		r.Notes = append(r.Notes, "a project's role cannot grant itself write access; give it with --write")
	}
	r.DenyTools = slices.Concat(r.DenyTools, hidden.DenyTools)
	if len(hidden.AllowTools) > 0 {
		r.AllowTools = slices.DeleteFunc(r.AllowTools, func(tool string) bool { return !hasTool(hidden.AllowTools, tool) })
		if len(r.AllowTools) == 0 {
			r.AllowTools = hidden.AllowTools
		}
	}
	return r
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
