package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonSettings is JSON, with or without comments, whose servers are under one key.
type jsonSettings struct{ key string }

// parse returns the root object and the servers', which is nil if there is none.
func (f jsonSettings) parse(text []byte) (root, servers *hujson.Value, err error) {
	parsed, err := hujson.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	if parsed.Value.Kind() != '{' {
		return nil, nil, errors.New("it holds no JSON object")
	}
	if servers = parsed.Find("/" + f.key); servers != nil && servers.Value.Kind() != '{' {
		return nil, nil, fmt.Errorf("%s is not an object", f.key)
	}
	return &parsed, servers, nil
}

func blank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

func (f jsonSettings) read(text []byte) (found entry, err error) {
	if blank(text) {
		return nil, nil
	}
	_, servers, err := f.parse(bytes.Clone(text)) // Standardize writes over comments
	if servers == nil || servers.Find("/"+name) == nil {
		return nil, err
	}
	ours := servers.Find("/" + name)
	ours.Standardize()
	found = entry{}
	if err := json.Unmarshal(ours.Pack(), &found); err != nil || found == nil {
		return nil, fmt.Errorf("%s.%s is not an object", f.key, name)
	}
	return found, nil
}

// add puts the entry first in its object, where it needs no change to a neighbour.
func (f jsonSettings) add(text []byte, e entry, newline string) ([]byte, error) {
	if blank(text) {
		text = []byte("{" + newline + "}" + newline)
	}
	root, parent, err := f.parse(text)
	if err != nil {
		return nil, err
	}
	key, value, indent := name, e, "    "
	if parent == nil {
		parent, key, value, indent = root, f.key, entry{name: e}, "  "
	}
	encoded, err := json.MarshalIndent(value, indent, "  ")
	member := fmt.Sprintf("\n%s%q: %s", indent, key, encoded)
	if len(parent.Value.(*hujson.Object).Members) > 0 {
		member += ","
	}
	at := parent.StartOffset + len("{")
	return slices.Concat(text[:at], []byte(strings.ReplaceAll(member, "\n", newline)), text[at:]), err
}

func (f jsonSettings) remove(text []byte) ([]byte, error) {
	root, servers, err := f.parse(text)
	if err != nil {
		return nil, err
	}
	// An object that add created comes first, holds only our entry, and closes on a line of its own.
	object := servers.Value.(*hujson.Object)
	if len(object.Members) == 1 && memberIndex(root, f.key) == 0 && blank(object.Members[0].Name.BeforeExtra) &&
		strings.TrimPrefix(string(object.AfterExtra), "\r") == "\n  " {
		return cutMember(text, root, f.key), nil
	}
	return cutMember(text, servers, name), nil
}

func memberIndex(object *hujson.Value, key string) int {
	return slices.IndexFunc(object.Value.(*hujson.Object).Members, func(m hujson.ObjectMember) bool {
		return m.Name.Value.(hujson.Literal).String() == key
	})
}

// cutMember removes a member with one comma, and leaves the comments around it.
func cutMember(text []byte, object *hujson.Value, key string) []byte {
	members, i := object.Value.(*hujson.Object).Members, memberIndex(object, key)
	comma := func(m hujson.ObjectMember) int { return m.Value.EndOffset + len(m.Value.AfterExtra) }
	start, end := members[i].Name.StartOffset, members[i].Value.EndOffset
	if before := members[i].Name.BeforeExtra; blank(before) {
		start -= len(before)
	}
	if after := comma(members[i]); text[after] == ',' {
		return slices.Concat(text[:start], text[end:after], text[after+1:])
	}
	if i > 0 {
		previous := comma(members[i-1])
		return slices.Concat(text[:previous], text[previous+1:start], text[end:])
	}
	return slices.Concat(text[:start], text[end:])
}
