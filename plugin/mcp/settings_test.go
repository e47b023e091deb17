package mcp

import (
	"reflect"
	"strings"
	"testing"
)

func formatOf(isTOML bool) format {
	if isTOML {
		return tomlSettings{}
	}
	return jsonSettings{"mcp"}
}

func wantedEntry() entry { return entry{"command": `C:\it's "here"`, "args": []any{"mcp"}} }

var savedSettings = map[string]bool{
	`{}`: false, "{\n}\n": false, `{"a":1}`: false, `{"mcp":{}}`: false, "{\n  \"a\": 1,\n  \"mcp\": {\n  }\n}": false,
	"\ufeff{\r\n\t\"z\": 1.10,\r\n\t\"mcp\": {\r\n\t\t\"other\": {}\r\n\t}\r\n}\r\n": false,
	"// top\n{ // first\n  \"mcp\": { /* none */ \"other\": {}, }, // last\n}\n":     false,
	"":            true,
	"model = 'x'": true,
	"\ufeff# mine\r\nmodel = 'x' # why\r\n\r\n[mcp_servers]\r\n[mcp_servers.other]\r\ncommand = 'y'\r\n\r\n": true,
	"text = '''\n[mcp_servers.orca-delegate]\n'''\n":                                                         true,
}

func TestRemovingGivesBackEveryByte(t *testing.T) {
	for original, isTOML := range savedSettings {
		file := settingsFile("", formatOf(isTOML), wantedEntry())
		installed, err := file.With([]byte(original))
		if err != nil {
			t.Fatalf("%q: %v", original, err)
		}
		found, _ := formatOf(isTOML).read([]byte(strings.TrimPrefix(string(installed), "\ufeff")))
		again, _ := file.With(installed)
		removed, err := file.Without(installed)
		if !reflect.DeepEqual(found, wantedEntry()) || string(again) != string(installed) || string(removed) != original || err != nil {
			t.Errorf("%q\nbecame %q\nthen %q\nand at last %q (%v)", original, installed, again, removed, err)
		}
		if strings.Contains(original, "\r\n") && strings.Count(string(installed), "\n") != strings.Count(string(installed), "\r\n") {
			t.Errorf("mixed line ends: %q", installed)
		}
	}
}

func TestEntryThatWasMovedOrExtended(t *testing.T) {
	for _, c := range []struct {
		isTOML          bool
		before, removed string
	}{
		{false, `{"mcp": {"a": {}, "orca-delegate": {"command": "old", "mine": true}}}`, `{"mcp": {"a": {}}}`},
		{false, "{\"mcp\": {\"a\": {}, // why\n \"orca-delegate\": {\"mine\": true /* x */}, \"b\": {}}}", "{\"mcp\": {\"a\": {}, // why\n  \"b\": {}}}"},
		{
			true, "a = 1\n[mcp_servers.\"orca-delegate\"]\nmine = true\nargs = [\n'old',\n]\n# theirs\n[b]\n\n[mcp_servers.orca-delegate.env]\nX = '1'\n",
			"a = 1\n# theirs\n[b]\n",
		},
	} {
		file := settingsFile("", formatOf(c.isTOML), wantedEntry())
		if removed, err := file.Without([]byte(c.before)); string(removed) != c.removed || err != nil {
			t.Errorf("%q became %q (%v)", c.before, removed, err)
		}
		upgraded, err := file.With([]byte(c.before))
		if found, _ := formatOf(c.isTOML).read(upgraded); err != nil || found["mine"] != true || found["command"] != wantedEntry()["command"] {
			t.Errorf("%q was upgraded to %q (%v)", c.before, upgraded, err)
		}
	}
}

func TestWhatCannotBeEditedIsRefused(t *testing.T) {
	for text, isTOML := range map[string]bool{
		`{"a": `: false, `[]`: false, `{"mcp": 1}`: false, `{"mcp": {"orca-delegate": null}}`: false, "\xff\xfe{\x00}\x00": false,
		"a = ": true, "mcp_servers = {other = {command = 'y'}}": true, "mcp_servers.orca-delegate.command = 'old'": true,
	} {
		if edited, err := settingsFile("", formatOf(isTOML), wantedEntry()).With([]byte(text)); err == nil {
			t.Errorf("%q became %q", text, edited)
		}
	}
}

func FuzzSettings(f *testing.F) {
	for text, isTOML := range savedSettings {
		f.Add(text, isTOML)
	}
	f.Fuzz(func(t *testing.T, text string, isTOML bool) {
		file := settingsFile("", formatOf(isTOML), wantedEntry())
		installed, err := file.With([]byte(text))
		if err != nil || strings.Contains(text, name) || !isTOML && blank([]byte(strings.TrimPrefix(text, "\ufeff"))) {
			return
		}
		// An empty list of servers in our own layout is the one thing that may go with the entry.
		if removed, err := file.Without(installed); err != nil || string(removed) != text && !strings.Contains(text, "\n  }") {
			t.Errorf("%q came back as %q (%v)", text, removed, err)
		}
	})
}
