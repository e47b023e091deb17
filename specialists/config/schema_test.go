package config

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"orca-delegate/specialists/textfile"
)

var update = flag.Bool("update", false, "rewrite docs/config.schema.json")

const schemaPath = "../../docs/config.schema.json"

func generateSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.For[file](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Duration](): {Type: "string", Pattern: `^([0-9.]+(ns|us|ms|s|m|h))+$`},
	}})
	if err != nil {
		t.Fatal(err)
	}
	oneOf := func(names []string) *jsonschema.Schema {
		return &jsonschema.Schema{Pattern: "^(" + strings.Join(names, "|") + ")$"}
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "orca-delegate configuration"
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
	want, err := json.MarshalIndent(generateSchema(t), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	want = append(want, '\n')
	if *update {
		if err := os.WriteFile(schemaPath, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(schemaPath); strings.ReplaceAll(string(got), "\r\n", "\n") != string(want) {
		t.Errorf("the schema is out of date (%v); run: go test ./specialists/config -update", err)
	}
}

func TestDocumentedExamplesLoadAndFitTheSchema(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	schema, err := generateSchema(t).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	examples := strings.Split(string(page), "```yaml")[1:]
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		example, _, _ = strings.Cut(example, "```")
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, UserFile), []byte(example), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(home, ""); err != nil {
			t.Error(err)
		}
		var values map[string]any
		if err := textfile.DecodeYAML("example", example, &values); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(values); err != nil {
			t.Error(err)
		}
	}
}
