package roles

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

// everything is the write scope of a role that may edit and names no globs.
const everything = "**"

// frontMatter is a role file's header. Keys are compared without case, hyphens or underscores,
// since the tools that write these files disagree on them.
type frontMatter struct {
	path, text string
	values     map[string]any
	spelling   map[string]string
}

// parse reads a role written for tool (pi, claude, or none). A file with no front matter, such as a README, is no role.
func parse(path, text, tool string) (role Role, isRole bool) {
	role = Role{Name: stem(path), Source: path}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	isDivider := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first < 0 || !isDivider(lines[first]) {
		return role, false
	}
	length := slices.IndexFunc(lines[first+1:], isDivider)
	if length < 0 {
		role.refusal = textfile.Mistake(path, "", nil, "the front matter is never closed; end it with a line of ---")
		return role, true
	}
	end := first + 1 + length
	role.Instructions = strings.TrimSpace(strings.Join(lines[end+1:], "\n"))
	header, err := readHeader(path, lines[:end])
	if err == nil {
		err = header.fill(&role, tool)
	}
	role.refusal = err
	return role, true
}

func readHeader(path string, lines []string) (frontMatter, error) {
	header := frontMatter{path: path, text: quoteDescription(lines), values: map[string]any{}, spelling: map[string]string{}}
	var written map[string]any
	if err := textfile.DecodeYAML(path, header.text, &written); err != nil {
		return header, err
	}
	separators := strings.NewReplacer("-", "", "_", "")
	for _, spelled := range slices.Sorted(maps.Keys(written)) {
		key := separators.Replace(strings.ToLower(spelled))
		if other, twice := header.spelling[key]; twice {
			return header, header.mistake(key, "%s and %s are the same key; keep one", other, spelled)
		}
		header.values[key], header.spelling[key] = written[spelled], spelled
	}
	return header, nil
}

// quoteDescription makes YAML of a one-line description that holds ": " unquoted, as Claude Code's own files do.
func quoteDescription(lines []string) string {
	for i, line := range lines {
		value, found := strings.CutPrefix(line, "description:")
		value = strings.TrimSpace(value)
		continued := i+1 < len(lines) && strings.HasPrefix(lines[i+1], " ")
		if found && value != "" && !continued && !strings.ContainsAny(value[:1], `"'|>`) {
			lines[i] = "description: " + strconv.Quote(value)
		}
	}
	return strings.Join(lines, "\n")
}

func (h frontMatter) fill(role *Role, tool string) error {
	role.Name = cmp.Or(h.word("name"), role.Name)
	role.Description = h.word("description")
	role.Runner = strings.ToLower(h.word("runner"))
	role.Model = h.word("model")
	role.Effort = strings.ToLower(cmp.Or(h.word("effort"), h.word("thinking")))
	if strings.EqualFold(role.Model, "inherit") {
		role.Model = ""
	}
	if role.Model != "" && !isTier(role.Model) {
		role.Runner = cmp.Or(role.Runner, tool)
	}
	if tool == claude && slices.Contains([]string{"sonnet", "opus", "haiku"}, strings.ToLower(role.Model)) {
		role.Model = strings.ToLower(role.Model)
	}
	return cmp.Or(h.checkKeys(), h.fillAccess(role))
}

func (h frontMatter) checkKeys() error {
	for _, key := range []string{"name", "runner", "model", "effort", "thinking", "permissionmode"} {
		if isCollection(h.values[key]) || strings.HasPrefix(h.word(key), "-") {
			return h.mistake(key, "%s must be one name", h.spelling[key])
		}
	}
	for _, key := range []string{"tools", "allowedtools", "disallowedtools", "write"} {
		if _, isMap := h.values[key].(map[string]any); isMap {
			return h.mistake(key, "%s must be a list, or names with commas between them", h.spelling[key])
		}
	}
	// Each of these holds an agent back in a way that no runner here enforces.
	for _, key := range []string{"hooks", "maxturns", "isolation", "isolated", "sandbox", "permission", "permissions"} {
		if value := h.values[key]; value != nil && value != false {
			return h.mistake(key, "%s is a restriction that orca-delegate cannot honour; use a copy of the role without it", h.spelling[key])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(h.values)) {
		// Other unknown keys are some tool's own, but a slip in a restriction would lift it.
		for _, restriction := range []string{"tools", "disallowedTools", "permissionMode"} {
			if lower := strings.ToLower(restriction); key != lower && levenshtein.ComputeDistance(key[:min(len(key), 32)], lower) == 1 {
				return h.mistake(key, "unknown key %q; closest is %q", h.spelling[key], restriction)
			}
		}
	}
	return nil
}

func (h frontMatter) fillAccess(role *Role) error {
	role.AllowTools = slices.Concat(h.list("tools"), h.list("allowedtools"))
	role.DenyTools = h.list("disallowedtools")
	if tools, isList := h.values["tools"].([]any); isList && len(tools) == 0 || strings.EqualFold(h.word("tools"), "none") {
		return h.mistake("tools", "a role with no tools cannot be honoured; list at least one, such as read")
	}
	mayEdit := hasTool(role.AllowTools, "edit") || hasTool(role.AllowTools, "write")
	if hasTool(role.AllowTools, "*") || hasTool(role.AllowTools, "all") {
		role.AllowTools = nil
	}
	role.ReadOnly = len(role.AllowTools) > 0 && !mayEdit ||
		hasTool(role.DenyTools, "edit") && hasTool(role.DenyTools, "write") ||
		h.values["readonly"] == true || h.values["write"] == false

	switch mode := h.word("permissionmode"); strings.ToLower(mode) {
	case "", "default", "manual":
	case "plan":
		role.ReadOnly = true
	case "acceptedits", "auto", "bypasspermissions", "dontask":
		role.Notes = append(role.Notes, "permissionMode "+mode+" is not applied; the runner's own prompts stay")
	default:
		return h.mistake("permissionmode", "unknown permissionMode %q%s", mode,
			problem.Suggest(mode, []string{"default", "plan", "acceptEdits", "auto", "bypassPermissions", "dontAsk"}))
	}

	switch {
	case role.ReadOnly:
	case h.values["write"] == true, h.values["write"] == nil && mayEdit:
		role.Write = []string{everything}
	default:
		role.Write = h.list("write")
	}
	return nil
}

func (h frontMatter) word(key string) string {
	if h.values[key] == nil {
		return ""
	}
	return textfile.OneLine(fmt.Sprint(h.values[key]), 0)
}

// list reads a YAML list, or a string with commas outside brackets: "Agent(a, b), Read" is two items.
func (h frontMatter) list(key string) []string {
	var items []string
	written, isList := h.values[key].([]any)
	if !isList {
		written = []any{h.word(key)}
	}
	for _, value := range written {
		depth := 0
		for item := range strings.FieldsFuncSeq(fmt.Sprint(value), func(char rune) bool {
			switch char {
			case '(', '{':
				depth++
			case ')', '}':
				depth--
			}
			return char == ',' && depth <= 0
		}) {
			if item = textfile.OneLine(item, 0); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

func (h frontMatter) mistake(key, format string, args ...any) error {
	return textfile.Mistake(h.path, h.text, []string{h.spelling[key]}, format, args...)
}

func isCollection(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

func isTier(model string) bool {
	return slices.Contains([]string{"t1", "t2", "t3", "t4"}, strings.ToLower(model))
}
