package resolver

import (
	"slices"

	"github.com/synch4go/synch/schema"
)

// MemoryBeforeRows returns what to remember if the plan's changes of structure are made and its rows are not written.
// It omits the keys and indexes that wait for the rows, so that the next plan has them again.
func (p *Plan) MemoryBeforeRows() Memory {
	memory := p.Memory.clone()
	for _, m := range p.Tables {
		applied := memory[m.Source.Name.String()]
		if applied == nil {
			continue // a callback's plan may have no memory
		}
		applied.Unfilled = m.Create || m.Unfilled
		switch {
		case m.previous == nil:
		case m.LateKey != nil:
			applied.Sent = m.previous
		default:
			isNew := func(x schema.Index) bool { return indexOn(m.previous, x) < 0 }
			applied.Sent.Indexes = slices.DeleteFunc(applied.Sent.Indexes, isNew)
		}
	}
	return memory
}
