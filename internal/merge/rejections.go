package merge

import (
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const (
	savepoint  = "SAVEPOINT synch_step"
	undoToHere = "ROLLBACK TO " + savepoint
)

// attempt is [merger.attemptWork] for statements that fire no trigger.
func (m *merger) attempt(ctx context.Context, t *table, statements ...string) (rejection *report.Fault, err error) {
	if len(statements) == 0 {
		return nil, nil
	}
	return m.attemptWork(ctx, t, func() error { return engine.ExecAll(ctx, m.DB, statements...) })
}

func (m *merger) attemptStep(ctx context.Context, s step, rows sqlgen.SerialRange) (rejection *report.Fault, err error) {
	return m.attemptWork(ctx, s.table, func() error {
		rowCount, err := m.write(ctx, engine.TableWrite{Table: s.table.sql.Target, SQL: s.sql(rows)})
		s.table.writtenRows += rowCount
		return err
	})
}

// attemptWork calls work. If the database rejects one of its statements, it undoes
// them all and returns the rejection, and the transaction can go on.
func (m *merger) attemptWork(ctx context.Context, t *table, work func() error) (rejection *report.Fault, err error) {
	if err := engine.ExecAll(ctx, m.DB, savepoint); err != nil {
		return nil, err
	}
	err = work()
	rejection = engine.AsRejection(inTable(t, err))
	switch {
	case err == nil:
		return nil, m.releaseSavepoint(ctx, savepoint)
	// A trigger may have ended the whole transaction, and then nothing more may be written.
	case rejection == nil || engine.ExecAll(ctx, m.DB, undoToHere) != nil:
		return nil, err
	}
	return rejection, m.releaseSavepoint(ctx, savepoint)
}

func (m *merger) releaseSavepoint(ctx context.Context, name string) error {
	if !m.traits.ReleasesSavepoints {
		return nil
	}
	return engine.ExecAll(ctx, m.DB, "RELEASE "+name)
}

// execute runs a step. If the database rejects it, whether by a CHECK, a trigger or an index, it adds a fault for each bad row.
// With lacksParents, a part of the step may break a foreign key only because other rows are not written.
func (m *merger) execute(ctx context.Context, s step, lacksParents bool) error {
	if m.faults.Full() {
		return nil
	}
	rejection, err := m.attemptStep(ctx, s, allRows)
	if rejection == nil || err != nil {
		return err
	}
	faultCount := len(m.faults)
	if err := m.findRejectedRows(ctx, s, lacksParents); err != nil {
		return err
	}
	isConsequence := (m.isRefused || faultCount > 0) && engine.IsForeignKeyViolation(rejection)
	if len(m.faults) == faultCount && !isConsequence {
		m.faults.Add(rejection)
	}
	return nil
}

// executeCombined runs steps as one statement, whose foreign keys are checked at its end.
func (m *merger) executeCombined(ctx context.Context, steps []step) error {
	writes := make([]engine.TableWrite, len(steps))
	for i, s := range steps {
		writes[i] = engine.TableWrite{Table: s.table.sql.Target, SQL: s.sql(allRows)}
	}
	var rejectedTable string
	rejection, err := m.attemptWork(ctx, steps[0].table, func() error {
		_, err := m.write(ctx, writes...)
		if fault := engine.AsRejection(err); fault != nil {
			rejectedTable = fault.Table
		}
		return err
	})
	if rejection == nil || err != nil {
		return err
	}
	for _, s := range steps {
		if err := m.findRejectedRows(ctx, s, true); err != nil {
			return err
		}
	}
	if len(m.faults) == 0 {
		m.faults.Add(rejection.With("table", rejectedTable))
	}
	return nil
}

// findRejectedRows bisects a step. The ranges that pass stay written, so each row is tried at most once for each halving.
func (m *merger) findRejectedRows(ctx context.Context, s step, lacksParents bool) error {
	lastSerial, err := m.lastSerial(ctx, s.rows)
	if err != nil {
		return err
	}
	// The other engines' scratch tables have the serial number as their key, or cannot get an index now.
	if _, isUnindexed := m.DB.(engine.Planner); isUnindexed && m.traits.TransactionalDDL && lastSerial > indexSerialsFrom {
		index := schema.Index{Name: m.scratchName(s.rows.Name.Table, "_N"), Columns: []string{sqlgen.Serial}}
		if err := engine.ExecAll(ctx, m.DB, sqlgen.CreateIndex(m.dialect, s.rows, index)); err != nil {
			return err
		}
	}
	pending := []sqlgen.SerialRange{{First: 1, Last: lastSerial}}
	for len(pending) > 0 && !m.faults.Full() {
		rows := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		rejection, err := m.attemptStep(ctx, s, rows)
		switch {
		case err != nil:
			return err
		case rejection == nil || lacksParents && engine.IsForeignKeyViolation(rejection):
		case rows.First >= rows.Last:
			if err := m.addRejectedRow(ctx, s, rows.First, rejection); err != nil {
				return err
			}
		default:
			middle := (rows.First + rows.Last) / 2
			pending = append(pending, sqlgen.SerialRange{First: middle + 1, Last: rows.Last}, sqlgen.SerialRange{First: rows.First, Last: middle})
		}
	}
	return nil
}

// indexSerialsFrom is the number of rows from which bisecting pays for an index.
const indexSerialsFrom = 1000

func (m *merger) addRejectedRow(ctx context.Context, s step, serial int64, rejection *report.Fault) error {
	return engine.Rows(ctx, m.DB, s.table.sql.KeyAt(s.rows, serial), func(b *schema.Batch, row int) error {
		key := describe(b, row, 0, s.table.sql.Key)
		if s.table.Prune && s.rows != s.table.sql.Changed {
			rejection.Local = key + ": " + rejection.Local // the sender did not send this key
		} else {
			rejection.Key = key
		}
		m.faults.Add(rejection)
		return nil
	})
}

func (m *merger) lastSerial(ctx context.Context, scratch *schema.Table) (int64, error) {
	return engine.Number(ctx, m.DB, sqlgen.Greatest(m.dialect, scratch, schema.Column{Name: sqlgen.Serial, Type: schema.Int64}))
}
