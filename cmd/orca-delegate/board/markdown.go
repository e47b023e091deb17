package board

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"orca-delegate/specialists/textfile"
)

// narrowest is the width below which nested blocks are no longer indented.
const narrowest = 16

// longestStyled is the longest line that is parsed. On some lines, the parser's time grows with the square of the length.
const longestStyled = 4 << 10

// markdown lays an agent's text out in lines of at most width cells. It hides nothing: HTML and addresses show as text.
func markdown(source string, width int) []string {
	doc := document(strings.ReplaceAll(textfile.Printable(source), "\t", "    "))
	width = max(width, narrowest)
	for line := range bytes.Lines(doc) {
		if len(line) > longestStyled {
			return wrap(string(doc), width)
		}
	}
	tree := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...), parser.WithInlineParsers(parser.DefaultInlineParsers()...),
	).Parse(text.NewReader(doc))
	return doc.blocks(tree, width)
}

// document is the source that a tree's nodes point into.
type document []byte

func (d document) blocks(parent ast.Node, width int) (lines []string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if len(lines) > 0 && (parent.Kind() == ast.KindDocument || node.HasBlankPreviousLines()) {
			lines = append(lines, "")
		}
		lines = append(lines, d.block(node, width)...)
	}
	return lines
}

func (d document) block(node ast.Node, width int) []string {
	switch node := node.(type) {
	case *ast.Heading:
		if node.Level == 1 {
			return wrap(d.inline(node, bold.and(underline)), width)
		}
		return wrap(d.inline(node, bold), width)
	case *ast.Paragraph, *ast.TextBlock:
		return wrap(alignTable(d.inline(node, plain), width), width)
	case *ast.ThematicBreak:
		return []string{faint.paint(strings.Repeat("─", width))}
	case *ast.List:
		return d.list(node, width)
	case *ast.Blockquote:
		return d.nested(node, faint.paint("│ "), faint.paint("│ "), width)
	}
	return d.verbatim(node, width)
}

func (d document) list(list *ast.List, width int) (lines []string) {
	for item, number := list.FirstChild(), list.Start; item != nil; item, number = item.NextSibling(), number+1 {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%d. ", number)
		}
		lines = append(lines, d.nested(item, marker, spaces(ansi.StringWidth(marker)), width)...)
	}
	return lines
}

func (d document) nested(node ast.Node, first, rest string, width int) []string {
	if inner := width - ansi.StringWidth(first); inner >= narrowest {
		return indent(first, rest, d.blocks(node, inner))
	}
	return d.blocks(node, width)
}

func (d document) verbatim(node ast.Node, width int) []string {
	source := string(node.Lines().Value(d))
	if html, ok := node.(*ast.HTMLBlock); ok && html.HasClosure() {
		source += string(html.ClosureLine.Value(d))
	}
	var lines []string
	for line := range strings.SplitSeq(ansi.Hardwrap(strings.TrimSuffix(source, "\n"), width-2, true), "\n") {
		lines = append(lines, "  "+busy.paint(line))
	}
	return lines
}

func (d document) inline(parent ast.Node, s style) string {
	var out strings.Builder
	// Each word has its own attributes, so that a line looks the same whichever lines are scrolled away.
	write := func(s style, words string) {
		for word := range strings.SplitAfterSeq(textfile.Printable(words), " ") {
			out.WriteString(s.paint(word))
		}
	}
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			words := node.Value(d)
			if !node.IsRaw() {
				words = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(words)))
			}
			write(s, strings.NewReplacer("\n", " ", "\t", " ").Replace(string(words)))
			if node.SoftLineBreak() || node.HardLineBreak() {
				out.WriteByte('\n')
			}
		case *ast.CodeSpan:
			out.WriteString(d.inline(node, s.and(busy)))
		case *ast.Emphasis:
			out.WriteString(d.inline(node, s.and([]style{italic, bold}[node.Level-1])))
		case *ast.Link:
			out.WriteString(d.inline(node, s))
			write(faint, " ("+string(node.Destination)+")")
		case *ast.Image:
			out.WriteString(d.inline(node, s))
			write(faint, " ("+string(node.Destination)+")")
		case *ast.AutoLink:
			write(s, string(node.Label(d)))
		case *ast.RawHTML:
			write(s, string(node.Segments.Value(d)))
		}
	}
	return out.String()
}

// alignTable lines up the columns of a paragraph that is a table, if they then fit.
func alignTable(paragraph string, width int) string {
	var rows [][]string
	var widths []int
	for line := range strings.SplitSeq(paragraph, "\n") {
		cells := strings.Split(strings.Trim(line, "|"), "|")
		if rows == nil {
			widths = make([]int, len(cells))
		}
		if !strings.HasPrefix(line, "|") || len(cells) != len(widths) {
			return paragraph
		}
		if strings.Trim(line, "|-: ") == "" {
			continue
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
			widths[i] = max(widths[i], ansi.StringWidth(cells[i]))
		}
		rows = append(rows, cells)
	}
	lines := make([]string, len(rows))
	for r, cells := range rows {
		for i := range cells {
			cells[i] = left(cells[i], widths[i])
		}
		if lines[r] = strings.Join(cells, faint.paint(" │ ")); ansi.StringWidth(lines[r]) > width {
			return paragraph
		}
	}
	return strings.Join(lines, "\n")
}

func wrap(text string, width int) []string {
	return strings.Split(ansi.Hardwrap(ansi.Wrap(text, width, ""), width, true), "\n")
}

func indent(first, rest string, lines []string) []string {
	if len(lines) == 0 {
		return []string{first}
	}
	lines[0] = first + lines[0]
	for i := 1; i < len(lines); i++ {
		lines[i] = rest + lines[i]
	}
	return lines
}
