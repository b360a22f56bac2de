package bundle

import (
	"time"

	"github.com/synch4go/synch/report"
)

// Incoming is the receiver's note of a stream. The ledger, not this, decides what applies.
type Incoming struct {
	Stream
	Position Position        `json:"position"`
	At       time.Time       `json:"at,omitzero"`
	Refusal  *report.Refusal `json:"refusal,omitempty"`
}

// Labelled is what became of a stream's bundle for a reporting period.
type Labelled struct {
	Stream
	Number int64     `json:"number"`
	At     time.Time `json:"at"`
	// Faults is empty if it was applied.
	Faults report.Faults `json:"faults,omitempty"`
}
