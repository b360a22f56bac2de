package formula

import (
	"errors"
	"fmt"

	"github.com/expr-lang/expr/vm"

	"github.com/synch4go/synch/schema"
)

// Evaluator evaluates one formula, in one goroutine.
type Evaluator struct {
	*Formula
	machine vm.VM
	env     map[string]any
	buffer  []byte
}

// Evaluator returns a new evaluator.
func (f *Formula) Evaluator() *Evaluator { return &Evaluator{Formula: f, env: map[string]any{}} }

func (e *Evaluator) run(b *schema.Batch, row int) (any, error) {
	for i, place := range e.Reads {
		v := &b.Columns[place]
		if v.Marks[row] == schema.Large {
			return nil, fmt.Errorf("%s is too large for an expression", e.names[i])
		}
		e.env[e.names[i]] = operand(&v.Type, v.Value(row))
	}
	result, err := e.machine.Run(e.program, e.env)
	return result, plain(err)
}

// Holds reports whether the formula is true for a row.
func (e *Evaluator) Holds(b *schema.Batch, row int) (bool, error) {
	result, err := e.run(b, row)
	holds, isTruth := result.(bool)
	if err == nil && !isTruth && result != nil {
		err = errors.New("it is neither true nor false")
	}
	return holds, err
}

// Value returns the formula's result for a row as a value of a type, and as text. Both are good until the next call.
func (e *Evaluator) Value(b *schema.Batch, row int, t *schema.Type) (v schema.Value, text []byte, misfit schema.Misfit, err error) {
	result, err := e.run(b, row)
	if err != nil || result == nil {
		return v, nil, schema.Fits, err
	}
	if e.buffer, err = appendText(e.buffer[:0], result, t); err != nil {
		return v, nil, schema.Fits, err
	}
	v, misfit = t.Parse(e.buffer)
	if n, isNumber := result.(number); t.Kind == schema.Float && misfit == schema.WouldRound {
		misfit = schema.Fits // to ask for a float is to ask for the nearest one
	} else if isNumber && e.divides && t.Kind != schema.Float && n.d.NumDigits() > quotientDigits/2 {
		misfit = schema.WouldRound
	}
	return v, e.buffer, misfit, nil
}
