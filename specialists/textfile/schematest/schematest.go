// Package schematest holds a published schema to the Go type that it describes, and the docs' examples to the schema.
package schematest

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"orca-delegate/specialists/textfile"
)

var update = flag.Bool("update", false, "rewrite the published schema")

// For returns the schema of a file that decodes into T.
func For[T any](t testing.TB, title string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Duration](): {Type: "string", Pattern: `^([0-9.]+(ns|us|ms|s|m|h))+$`},
	}})
	if err != nil {
		t.Fatal(err)
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", title
	return schema
}

// WantPublished fails unless the file at path holds the schema. With -update it writes that file first.
func WantPublished(t testing.TB, schema *jsonschema.Schema, path string) {
	t.Helper()
	want, err := json.MarshalIndent(schema, "", "  ")
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile(path, want, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); strings.ReplaceAll(string(got), "\r\n", "\n") != string(want) {
		t.Errorf("%s is out of date (%v); run this package's tests with -update", path, err)
	}
}

// Examples returns the YAML blocks of a page, which must have some.
func Examples(t testing.TB, path string) (examples []string) {
	t.Helper()
	page, err := os.ReadFile(path)
	for _, rest := range strings.Split(string(page), "```yaml")[1:] {
		example, _, _ := strings.Cut(rest, "```")
		examples = append(examples, example)
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no examples (%v)", path, err)
	}
	return examples
}

// WantFit fails unless a YAML text fits the schema.
func WantFit(t testing.TB, schema *jsonschema.Schema, text string) {
	t.Helper()
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	var values map[string]any
	if err := textfile.DecodeYAML("example", text, &values); err != nil {
		t.Fatal(err)
	}
	if err := resolved.Validate(values); err != nil {
		t.Error(err)
	}
}
