package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"orca-delegate/specialists/textfile/schematest"
)

func generateSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema := schematest.For[file](t, "orca-delegate configuration")
	oneOf := func(names []string) *jsonschema.Schema {
		return &jsonschema.Schema{Pattern: "^(" + strings.Join(names, "|") + ")$"}
	}
	schema.Properties["tiers"].AdditionalProperties.PropertyNames = oneOf(tierNames)
	schema.Properties["phases"].PropertyNames = oneOf(phaseNames)
	schema.Properties["runners"].AdditionalProperties.AnyOf = []*jsonschema.Schema{{Required: []string{"start"}}, {Required: []string{"headless"}}}
	for _, limit := range schema.Properties["limits"].Properties {
		limit.Minimum = new(1.0)
	}
	check := schema.Properties["checks"].AdditionalProperties
	delete(check.Properties, "name") // the key is the name
	check.PropertyOrder = check.PropertyOrder[1:]
	check.OneOf = []*jsonschema.Schema{{Required: []string{"command"}}, {Required: []string{"judge"}}}
	check.Properties["fix_rounds"].Minimum, check.Properties["fix_rounds"].Maximum = new(0.0), new(float64(maxFixRounds))
	return schema
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	schematest.WantPublished(t, generateSchema(t), "../../docs/config.schema.json")
}

func TestDocumentedExamplesLoadAndFitTheSchema(t *testing.T) {
	for _, example := range schematest.Examples(t, "../../docs/configuration.md") {
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, UserFile), []byte(example), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(home, ""); err != nil {
			t.Error(err)
		}
		schematest.WantFit(t, generateSchema(t), example)
	}
}
