package plans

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

var update = flag.Bool("update", false, "rewrite docs/plan.schema.json")

const schemaPath = "../../docs/plan.schema.json"

func generateSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.For[Plan](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Duration](): {Type: "string", Pattern: `^([0-9.]+(ns|us|ms|s|m|h))+$`},
	}})
	if err != nil {
		t.Fatal(err)
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "orca-delegate plan"
	steps := schema.Properties["steps"]
	steps.MinItems, steps.MaxItems = new(1), new(MaxSteps)
	for _, object := range []*jsonschema.Schema{schema, steps.Items} {
		for key, property := range object.Properties {
			for _, word := range choices(key) {
				property.Enum = append(property.Enum, word)
			}
		}
	}
	schema.Properties["runners"].PropertyNames = &jsonschema.Schema{Enum: steps.Items.Properties["phase"].Enum}
	return schema
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	want, err := json.MarshalIndent(generateSchema(t), "", "  ")
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile(schemaPath, want, 0o644)
	}
	if got, _ := os.ReadFile(schemaPath); err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != string(want) {
		t.Errorf("the schema is out of date (%v); run: go test ./specialists/plans -update", err)
	}
}

func TestDocumentedAndBuiltInPlansCompileAndFitTheSchema(t *testing.T) {
	page, err := os.ReadFile("../../docs/plans.md")
	if err != nil {
		t.Fatal(err)
	}
	schema, err := generateSchema(t).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	examples := strings.Split(string(page), "```yaml")[1:]
	for _, name := range BuiltInNames() {
		source, _ := BuiltIn(name)
		examples = append(examples, source.Text)
	}
	for _, example := range examples {
		example, _, _ = strings.Cut(example, "```")
		compiled(t, Source{Text: example}, Options{}, ".orca-delegate.yaml", "checks: {tests: {command: go test}}", "spec/cache.md", "")
		var values map[string]any
		if err := textfile.DecodeYAML("example", example, &values); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(values); err != nil {
			t.Error(err)
		}
	}
}
