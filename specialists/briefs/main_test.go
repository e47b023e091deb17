package briefs_test

import (
	"flag"
	"log"
	"testing"
)

// TestMain fixes the property tests' seed; -rapid.seed chooses another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
