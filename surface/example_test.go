package surface_test

import (
	"fmt"

	"orca-delegate/receipts/problem"
	"orca-delegate/surface"
)

func ExampleChoose() {
	doubt := surface.Proof{Verdict: surface.Ambiguous, Missing: "no tab is among this process's ancestors"}

	_, err := surface.Choose(doubt, "", "")
	fmt.Println(problem.From(err).Code, problem.From(err).Decider)

	choice, _ := surface.Choose(doubt, "task", "")
	fmt.Println(choice.Surface)
	// Output:
	// surface_ambiguous user
	// task
}
