package plugin_test

import (
	"context"
	"fmt"
	"os"

	"orca-delegate/plugin"
	"orca-delegate/specialists"
)

// A new host needs only the table: it takes an action's name and arguments, and shows the result.
func ExampleAction_RunJSON() {
	home, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(home) }()
	coordinator, _ := specialists.Open(specialists.Options{Home: home})

	for _, action := range plugin.Actions() {
		if action.Name == "list" {
			result, _ := action.RunJSON(context.Background(), &plugin.Call{Coordinator: coordinator}, []byte(`{"all": true}`))
			fmt.Println(result.Text())
		}
	}
	// Output: no specialists
}
