package receipts_test

import (
	"fmt"
	"os"
	"path/filepath"

	"orca-delegate/receipts"
)

// Of any number of processes that try to claim, one does.
func ExampleLog_Update() {
	type launch struct {
		Host string `json:"host,omitempty"`
	}
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()
	log := receipts.Log[launch]{Path: filepath.Join(dir, "launch.jsonl")}

	for _, host := range []string{"first", "second"} {
		state, _ := log.Update(func(now launch) (*launch, error) {
			if now.Host != "" {
				return nil, nil
			}
			return &launch{Host: host}, nil
		})
		fmt.Println(state.Host)
	}
	// Output:
	// first
	// first
}
