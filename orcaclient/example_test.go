package orcaclient_test

import (
	"context"
	"fmt"
	"os"

	"orca-delegate/orcaclient"
)

// A failure says whether the call can have taken effect. Here there is no executable, so it cannot.
func ExampleOutcomeOf() {
	home, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(home) }()

	_, err := orcaclient.Open(context.Background(), orcaclient.Options{Home: home, Env: []string{"HOME=" + home, "PATH=" + home}})
	fmt.Println(orcaclient.OutcomeOf(err), orcaclient.CodeOf(err))
	// Output: not_sent orca_not_found
}
