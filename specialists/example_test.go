package specialists_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/surface"
)

// Run in an Orca tab, this starts a specialist and prints its report.
func Example() {
	coordinator, err := specialists.Open(specialists.Options{Self: "/usr/local/bin/orca-delegate"})
	if err != nil {
		log.Fatal(err)
	}
	receipt, err := coordinator.Start(context.Background(), specialists.Request{Name: "scout", Brief: "Map the auth code", Endpoint: specialists.Wait})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(receipt.Report.Text)
	if err := receipt.Acknowledge(); err != nil { // until then, the ending is still owed to its owner
		log.Fatal(err)
	}
}

// Outside Orca nothing is launched, and the problem's kind is the exit code that the command would have.
func ExampleCoordinator_Start_outsideOrca() {
	home, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(home) }()
	coordinator, _ := specialists.Open(specialists.Options{Home: home, Caller: surface.Caller{PID: os.Getpid(), Dir: home}})

	_, err := coordinator.Start(context.Background(), specialists.Request{Name: "scout", Brief: "Map the auth code"})
	fmt.Println(problem.From(err).Code, problem.From(err).Kind)
	// Output: surface_native 5
}
