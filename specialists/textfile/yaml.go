package textfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"orca-delegate/receipts/problem"
)

const (
	maxNesting = 32
	// maxExpansion is how many bytes aliases may add to a document.
	maxExpansion = 16 << 20
)

// DecodeYAML fills target, a pointer, from one YAML or JSON document, by its `yaml` tags.
// An empty document changes nothing. A mistake gives the problem invalid_file, with path, line and cause.
func DecodeYAML(path, text string, target any) error {
	root, err := parse(text)
	if err == nil && root != nil {
		shape := shapeCheck{budget: nodeCost*2*len(text) + maxExpansion, fields: map[reflect.Type]map[string]reflect.Type{}}
		if err = shape.check(root, reflect.TypeOf(target), "the file", 0); err == nil {
			err = root.Decode(target)
		}
	}
	if err == nil {
		return nil
	}
	if many, ok := errors.AsType[*yaml.LoadErrors](err); ok && len(many.Errors) > 0 {
		err = many.Errors[0]
	}
	if located, ok := errors.AsType[*yaml.LoadError](err); ok {
		return invalid(path, located.Mark.Line, explain(located))
	}
	return invalid(path, 1, err.Error())
}

// Mistake is the problem for a value that decoded but makes no sense.
// at leads to it by keys and list positions, such as {"steps", "2", "kind"}; the nearest line that exists is named.
func Mistake(path, text string, at []string, format string, args ...any) *problem.Problem {
	line := 1
	node, _ := parse(text) // it has been decoded before; if not, line 1 will do
	for _, step := range at {
		if node == nil {
			break
		}
		node, line = descend(node, step, line)
	}
	return invalid(path, line, fmt.Sprintf(format, args...))
}

func descend(node *yaml.Node, step string, line int) (*yaml.Node, int) {
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode && strconv.Itoa(i) == step:
			return child, child.Line
		case node.Kind == yaml.MappingNode && i%2 == 0 && child.Value == step:
			return node.Content[i+1], child.Line
		}
	}
	return nil, line
}

// parse returns the document's top node, or nil when there is none.
func parse(text string) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(joinSurrogates(text)), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxNesting))))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := loader.Load(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, mistakeAt(&document, "a second document starts here; the file must hold one")
		default:
			root = document.Content[0]
		}
	}
}

// joinSurrogates spells out what JSON escapes in two halves, such as an emoji: the one part of JSON that YAML lacks.
func joinSurrogates(text string) string {
	if !strings.Contains(text, `\u`) || !json.Valid([]byte(text)) {
		return text
	}
	escapes := regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..`)
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		var char string
		if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &char) != nil {
			return escape
		}
		return char
	})
}

func explain(failure *yaml.LoadError) string {
	cause := failure.Message
	if failure.ContextMsg != "" && failure.ContextMark.Line != failure.Mark.Line {
		cause += fmt.Sprintf(" (%s from line %d)", failure.ContextMsg, failure.ContextMark.Line)
	}
	switch {
	case strings.Contains(cause, "mapping values are not allowed"):
		return cause + `; check the indentation, and quote text that holds ": "`
	case strings.Contains(cause, "cannot start any token"):
		return cause + "; indent with spaces, not tabs, and quote text that starts with @, % or `"
	case strings.Contains(failure.ContextMsg, "alias"), strings.Contains(cause, "unknown anchor"):
		return cause + "; quote text that starts with *"
	}
	return cause
}

func invalid(path string, line int, cause string) *problem.Problem {
	return problem.Input("invalid_file", "%s:%d: %s", path, max(line, 1), OneLine(cause, 600))
}
