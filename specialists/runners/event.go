package runners

// Event is something that an adapter observed. It is one of the types in this file.
type Event interface{ event() }

// Spawned reports each agent process, as soon as it exists.
type Spawned struct{ PID int }

// Reaped reports that a process ended while the session goes on, as between headless turns.
type Reaped struct{}

// Ready says that the agent is idle and can take a prompt. It comes again after every turn, the user's too.
// A runner that takes its prompt on the command line is ready before it has a process.
type Ready struct {
	Conversation  Conversation // differs from the last one if the user switched conversations
	Model, Effort string       // in effect, as read from the agent; empty when that cannot be read yet
	Refusal       string       // why the requested model cannot be used, if it cannot
}

// Busy says that the agent began something that is not our prompt. Ready ends it.
type Busy struct{}

// Started says that the agent recorded the delivered prompt.
type Started struct {
	Conversation  Conversation
	Turn          string // the agent's own id for the turn or message
	Delivery      Delivery
	Model, Effort string // empty when not observed
}

// Steered says that the agent recorded a correction.
type Steered struct{ PromptID string }

// Progress is the running turn so far.
type Progress struct {
	Text  string   // the end of the assistant's text
	Tools []string // running now
	Usage Usage    // since the turn began
}

// Wrote says that one of the agent's own file tools wrote a path.
type Wrote struct{ Path string }

// Blocked says that the agent waits for a person. Unblocked, Ready, Started and Ended each end that.
type Blocked struct{ Question string }

// Unblocked says that the person answered.
type Unblocked struct{}

// Unsure says that the agent's state, or a prompt's fate, cannot be told. The zero value ends that.
type Unsure struct {
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

// The codes of Unsure.
const (
	OutOfSight  = "out_of_sight"     // the agent cannot be reached; that may pass, so it ends no wait early
	Unconfirmed = "send_unconfirmed" // a prompt may have arrived
)

// Ended is the one ending of a delivered prompt. A runner's own retry is no ending.
type Ended struct{ Turn Turn }

// Aside is a round that the user had with the agent after interrupting our turn, and before our next prompt.
type Aside struct{ Turn Turn }

// Exited is the last event: the session is over. A turn that was running gets its Ended first.
type Exited struct{ Reason string }

func (Spawned) event()   {}
func (Reaped) event()    {}
func (Ready) event()     {}
func (Busy) event()      {}
func (Started) event()   {}
func (Steered) event()   {}
func (Progress) event()  {}
func (Wrote) event()     {}
func (Blocked) event()   {}
func (Unblocked) event() {}
func (Unsure) event()    {}
func (Ended) event()     {}
func (Aside) event()     {}
func (Exited) event()    {}

// Delivery says what the agent recorded, compared with what was sent.
type Delivery string

// The deliveries.
const (
	Exact      Delivery = "exact"
	Normalized Delivery = "normalized" // line ends or outer white space differ
	Pointer    Delivery = "pointer"    // a short message that names a file with the prompt
	Altered    Delivery = "altered"    // something else; the turn cannot be trusted to follow the brief
	Unverified Delivery = "unverified" // the runner keeps no record to compare
)

// Ending is how a turn ended.
type Ending string

// The endings. Adapters never give Unreported, which belongs to supervision.
const (
	Completed       Ending = "completed"
	Failed          Ending = "failed"
	Cancelled       Ending = "cancelled"
	UserInterrupted Ending = "user_interrupted"
	AgentExited     Ending = "exited"
	Unreported      Ending = "unreported"
)

// Turn is what a prompt produced.
type Turn struct {
	ID            string
	Ending        Ending
	Text          string   // the final answer, whole
	Earlier       []string // the assistant's earlier text; a user's words start with "[User interjected] "
	Error         string   // why it failed or exited
	Cut           bool     // the answer hit the model's output limit
	Shared        bool     // another process answered in the conversation, in this turn or since the last
	Model, Effort string   // empty when not observed
	Usage         Usage
}

// Usage is what a turn cost.
type Usage struct {
	InputTokens  int     `json:"input_tokens,omitempty"`
	OutputTokens int     `json:"output_tokens,omitempty"`
	Cost         float64 `json:"cost,omitempty"` // in US dollars; zero when the runner does not say
}
