package plans

import (
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"orca-delegate/specialists/textfile/schematest"
)

func generateSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema := schematest.For[Plan](t, "orca-delegate plan")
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
	schematest.WantPublished(t, generateSchema(t), "../../docs/plan.schema.json")
}

func TestDocumentedAndBuiltInPlansCompileAndFitTheSchema(t *testing.T) {
	examples := schematest.Examples(t, "../../docs/plans.md")
	for _, name := range BuiltInNames() {
		source, _ := BuiltIn(name)
		examples = append(examples, source.Text)
	}
	for _, example := range examples {
		compiled(t, Source{Text: example}, Options{}, ".orca-delegate.yaml", "checks: {tests: {command: go test}}", "spec/cache.md", "")
		schematest.WantFit(t, generateSchema(t), example)
	}
}
