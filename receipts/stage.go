package receipts

import "time"

// Stage is how far an operation is known to have come.
type Stage string

// The stages, in order.
const (
	Recorded      Stage = "recorded"
	TabOpen       Stage = "tab_open"
	AgentReady    Stage = "agent_ready"
	InputAccepted Stage = "input_accepted"
	TurnStarted   Stage = "turn_started"
	Settled       Stage = "settled"
)

// Step is a stage that was reached, with what shows it.
type Step struct {
	Stage    Stage     `json:"stage"`
	At       time.Time `json:"at"`
	Evidence string    `json:"evidence"`
}

// Now is the time for a record. Times are shown and bound patience; no guarantee rests on them.
func Now() time.Time { return clock().UTC().Truncate(time.Microsecond) }

// Since is the age of a record. It is negative after the clock was set back.
func Since(recorded time.Time) time.Duration { return Now().Sub(recorded) }
