package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const tomlServers = "mcp_servers"

// tomlSettings is Codex's configuration, in which a server is a table.
type tomlSettings struct{}

func (tomlSettings) read(text []byte) (entry, error) {
	var settings struct {
		Servers map[string]entry `toml:"mcp_servers"`
	}
	err := toml.Unmarshal(text, &settings)
	if mistake, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := mistake.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return settings.Servers[name], err
}

func (tomlSettings) add(text []byte, e entry, newline string) ([]byte, error) {
	table, err := toml.Marshal(entry{tomlServers: entry{name: e}})
	table = bytes.TrimPrefix(table, []byte("["+tomlServers+"]")) // which the file may have already; its line end stays
	if len(text) == 0 {
		table = table[len("\n"):]
	}
	return slices.Concat(text, bytes.ReplaceAll(table, []byte("\n"), []byte(newline))), err
}

func (f tomlSettings) remove(text []byte) ([]byte, error) {
	for _, table := range slices.Backward(ourTables(text)) {
		before, after := text[:table.start], text[table.end:]
		// The line end that add put first goes too, unless it keeps two lines apart.
		shorter := bytes.TrimSuffix(bytes.TrimSuffix(before, []byte("\n")), []byte("\r"))
		if len(after) == 0 || bytes.HasSuffix(shorter, []byte("\n")) {
			before = shorter
		}
		text = slices.Concat(before, after)
	}
	if left, err := f.read(text); left != nil || err != nil {
		return nil, fmt.Errorf("the entry is not written as the table [%s.%s]; delete it by hand", tomlServers, name)
	}
	return text, nil
}

type span struct{ start, end int }

// ourTables finds our table and those under it, each from its header to the end of its last value's line.
func ourTables(text []byte) (tables []span) {
	lineEnd := func(r unstable.Range) int {
		end := int(r.Offset + r.Length)
		if rest := bytes.IndexByte(text[end:], '\n'); rest >= 0 {
			return end + rest + 1
		}
		return len(text)
	}
	var parser unstable.Parser
	parser.Reset(text)
	for ours := false; parser.NextExpression(); {
		switch node := parser.Expression(); {
		case node.Kind == unstable.Table || node.Kind == unstable.ArrayTable:
			var path []string
			var last unstable.Range
			for key := node.Key(); key.Next(); {
				path, last = append(path, string(key.Node().Data)), key.Node().Raw
			}
			if ours = len(path) >= 2 && path[0] == tomlServers && path[1] == name; ours {
				tables = append(tables, span{bytes.LastIndexByte(text[:last.Offset], '\n') + 1, lineEnd(last)})
			}
		case ours:
			tables[len(tables)-1].end = lineEnd(node.Raw)
		}
	}
	return tables
}
