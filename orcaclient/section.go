package orcaclient

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"orca-delegate/receipts/problem"
)

// Section returns the part of a guide under one heading, subsections included. Case does not matter.
func Section(markdown, heading string) (string, error) {
	source := []byte(markdown)
	document := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(text.NewReader(source))
	var titles []string
	start, level := -1, 0
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		found, ok := node.(*ast.Heading)
		if !ok || found.Lines().Len() == 0 {
			continue
		}
		line := strings.LastIndexByte(markdown[:found.Lines().At(0).Start], '\n') + 1
		if markdown[line] != '#' {
			continue // front matter reads as an underlined heading
		}
		title := strings.TrimSpace(string(found.Lines().Value(source)))
		titles = append(titles, title)
		switch {
		case start >= 0 && found.Level <= level:
			return markdown[start:line], nil
		case start < 0 && strings.EqualFold(plainHeading(title), plainHeading(heading)):
			start, level = line, found.Level
		}
	}
	if start < 0 {
		return "", problem.Input("section_unknown", "no section %q%s; the sections are: %s", heading, problem.Suggest(heading, titles), strings.Join(titles, "; ")).Then("guide")
	}
	return markdown[start:], nil
}

func plainHeading(heading string) string {
	return strings.Trim(strings.ReplaceAll(heading, "`", ""), "# ")
}
