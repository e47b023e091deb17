package briefs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"orca-delegate/specialists/textfile"
)

const (
	idDigits      = 8
	maxHeading    = 200
	maxLinePrefix = 64
)

// Finding is a top-level list item or paragraph of a report, with any code block or table that belongs to it.
type Finding struct {
	ID      string `json:"id"` // from the source's name and the finding's words, so it survives reordering
	Source  string `json:"source"`
	Heading string `json:"heading,omitempty"` // the headings above it, outermost first
	Text    string `json:"text"`

	words string
}

// block is a stretch of a report; blocks follow each other without a gap, so no content falls between them.
type block struct {
	node  ast.Node
	start int
}

// statement is a block that says something.
type statement struct {
	text, words string
	level       int // of a heading; 0 for anything else
}

// Findings splits a report. Everything in it is in a finding's Text or Heading.
func Findings(source Source) []Finding {
	all := statements(strings.ReplaceAll(cmp.Or(source.Text, source.Summary), "\r\n", "\n"))
	prefix := idPrefix(source.Name)
	findings := make([]Finding, 0, len(all))
	var titles [7]string // by level
	var context string
	for i, current := range all {
		if current.level > 0 {
			clear(titles[current.level:])
			// A heading with nothing under it, or a very long one, is itself what the report says.
			isTitle := len(current.text) <= maxHeading && i+1 < len(all) && (all[i+1].level == 0 || all[i+1].level > current.level)
			if isTitle {
				titles[current.level] = textfile.OneLine(current.text, 0)
			}
			context = strings.Join(slices.DeleteFunc(slices.Clone(titles[:]), func(title string) bool { return title == "" }), " > ")
			if isTitle {
				continue
			}
		}
		sum := sha256.Sum256([]byte(context + "\n" + current.words))
		findings = append(findings, Finding{
			ID: prefix + "-" + hex.EncodeToString(sum[:idDigits/2]), Source: source.Name, Heading: context, Text: current.text, words: current.words,
		})
	}
	return findings
}

func statements(report string) []statement {
	blocks := topBlocks(report)
	all := make([]statement, 0, len(blocks))
	for i, current := range blocks[:len(blocks)-1] {
		said := statement{text: strings.TrimRight(strings.TrimLeft(report[current.start:blocks[i+1].start], "\n"), " \t\n")}
		switch node := current.node.(type) {
		case *ast.Heading:
			said.text, said.level = headingText(said.text), node.Level
		case *ast.ListItem:
			said.text = withoutMarker(said.text, node.Offset)
		}
		if said.words = normalize(said.text); said.words != "" {
			all = append(all, said)
		}
	}
	return all
}

// headingText drops a heading's underline, or its leading marks.
func headingText(heading string) string {
	if strings.Contains(heading, "\n") {
		return strings.TrimSpace(strings.TrimRight(heading, "=-"))
	}
	return strings.TrimLeft(heading, "# \t")
}

// topBlocks ends with a block of no node, at the end of the text.
func topBlocks(report string) []block {
	// Inline markup does not move a block's edges, so it is not parsed.
	document := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(text.NewReader(flatten(report)))
	blocks := []block{{node: document}}
	add := func(node ast.Node) {
		start := strings.LastIndexByte(report[:min(max(node.Pos(), 0), len(report))], '\n') + 1
		if last := &blocks[len(blocks)-1]; start > last.start {
			blocks = append(blocks, block{node, start})
		} else if last.node == document {
			last.node = node
		}
	}
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		switch node.Kind() {
		case ast.KindList:
			for item := node.FirstChild(); item != nil; item = item.NextSibling() {
				add(item)
			}
		case ast.KindCodeBlock, ast.KindFencedCodeBlock:
			if blocks[len(blocks)-1].node.Kind() != ast.KindParagraph {
				add(node)
			}
		default:
			add(node)
		}
	}
	return append(blocks, block{start: len(report)})
}

// flatten returns the report for parsing, with runs of markers ("> > > …") broken off at a depth that no prose has.
// The parser's time grows with the square of the nesting, and only the top level matters here.
func flatten(report string) []byte {
	flat := []byte(report)
	start := 0
	for line := range strings.Lines(report) {
		if len(line)-len(strings.TrimLeft(line, " \t>-+*.)0123456789")) > maxLinePrefix && strings.Trim(line, "-*\n") != "" {
			flat[start+maxLinePrefix] = 'x'
		}
		start += len(line)
	}
	return flat
}

// withoutMarker drops a list item's bullet or number, and the indentation that went with it.
func withoutMarker(item string, indent int) string {
	first, rest, _ := strings.Cut(item, "\n")
	var body strings.Builder
	body.WriteString(strings.TrimSpace(first[markerLength(first):]) + "\n")
	for line := range strings.Lines(rest) {
		body.WriteString(line[min(indent, len(line)-len(strings.TrimLeft(line, " "))):])
	}
	return strings.Trim(body.String(), "\n")
}

func idPrefix(name string) string {
	return cmp.Or(strings.Join(strings.FieldsFunc(strings.ToLower(name), func(char rune) bool { return !isWordChar(char) }), "-"), "report")
}
