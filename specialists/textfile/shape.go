package textfile

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"orca-delegate/receipts/problem"
)

// nodeCost is what a node counts for, beside its text, so that aliases of empty lists are bounded too.
const nodeCost = 16

// shapeCheck compares a document with a Go type, in the file's own words: the library's errors name Go types.
type shapeCheck struct {
	budget int
	fields map[reflect.Type]map[string]reflect.Type
}

func (s *shapeCheck) check(node *yaml.Node, want reflect.Type, name string, depth int) error {
	if s.budget -= nodeCost + len(node.Value); s.budget < 0 {
		return mistakeAt(node, "aliases expand the file by more than %s", Size(maxExpansion))
	}
	if depth > maxNesting {
		return mistakeAt(node, "nested more than %d deep", maxNesting)
	}
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if _, custom := reflect.PointerTo(want).MethodByName("UnmarshalYAML"); custom || want == reflect.TypeFor[yaml.Node]() {
		want = reflect.TypeFor[any]()
	}
	kind, open := want.Kind(), want.Kind() == reflect.Interface
	switch {
	case node.Kind == yaml.AliasNode:
		return s.check(node.Alias, want, name, depth+1)
	case isNull(node):
		return nil
	case node.Kind == yaml.MappingNode && (open || kind == reflect.Struct || kind == reflect.Map):
		return s.checkMapping(node, want, name, depth)
	case node.Kind == yaml.SequenceNode && (open || kind == reflect.Slice):
		for _, item := range node.Content {
			if err := s.check(item, element(want), "each item of "+name, depth+1); err != nil {
				return err
			}
		}
		return nil
	case node.Kind == yaml.ScalarNode && (open || kind == reflect.String || node.Decode(reflect.New(want).Interface()) == nil):
		return nil
	}
	return mistakeAt(node, "%s must be %s, not %s", name, describeType(want), describeNode(node))
}

func (s *shapeCheck) checkMapping(node *yaml.Node, want reflect.Type, name string, depth int) error {
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		err := s.check(key, reflect.TypeFor[string](), "a key", depth+1)
		switch {
		case err != nil:
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			err = s.check(value, reflect.SliceOf(want), name, depth+1)
		case key.ShortTag() == "!!merge":
			err = s.check(value, want, name, depth+1)
		case want.Kind() != reflect.Struct:
			err = s.check(value, element(want), key.Value, depth+1)
		default:
			err = s.checkField(key, value, want, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *shapeCheck) checkField(key, value *yaml.Node, owner reflect.Type, depth int) error {
	if s.fields[owner] == nil {
		s.fields[owner] = fieldsOf(owner)
	}
	fields := s.fields[owner]
	if want := cmp.Or(fields[key.Value], fields[""]); want != nil {
		return s.check(value, want, key.Value, depth+1)
	}
	known := slices.Sorted(maps.Keys(fields))
	hint := cmp.Or(problem.Suggest(key.Value, known), "; the keys here are "+strings.Join(known, ", "))
	return mistakeAt(key, "unknown key %q%s", OneLine(key.Value, 60), hint)
}

// fieldsOf maps a struct's keys to their types. An inline map, which takes every other key, is under "".
func fieldsOf(owner reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range owner.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		inline := strings.Contains(options, "inline")
		switch {
		case inline && field.Type.Kind() == reflect.Struct:
			maps.Copy(fields, fieldsOf(field.Type))
		case inline:
			fields[""] = field.Type.Elem()
		case field.IsExported() && name != "-":
			fields[cmp.Or(name, strings.ToLower(field.Name))] = field.Type
		}
	}
	return fields
}

func element(collection reflect.Type) reflect.Type {
	if collection.Kind() == reflect.Interface {
		return collection
	}
	return collection.Elem()
}

func describeType(want reflect.Type) string {
	if want == reflect.TypeFor[time.Duration]() {
		return "a duration such as 90s or 10m"
	}
	switch want.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list such as [a, b]"
	case reflect.Struct, reflect.Map:
		return `"key: value" pairs`
	case reflect.Float32, reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

func describeNode(node *yaml.Node) string {
	switch node.Kind {
	case yaml.SequenceNode:
		return "a list"
	case yaml.MappingNode:
		return `"key: value" pairs`
	}
	return fmt.Sprintf("%q", OneLine(node.Value, 60))
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func mistakeAt(node *yaml.Node, format string, args ...any) error {
	return &yaml.LoadError{Mark: yaml.Mark{Line: node.Line}, Message: fmt.Sprintf(format, args...)}
}
