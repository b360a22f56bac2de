package oracle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// mostDraws is how far a sequence is moved by drawing its numbers, the only way that does not commit.
const mostDraws = 100_000

// listSequences has only those that the user owns or has a privilege on. last_number is beyond the cache.
const listSequences = `SELECT sequence_owner, sequence_name, increment_by, min_value, max_value, last_number, cache_size, cycle_flag
FROM all_sequences WHERE sequence_owner` + userSchemas + `
ORDER BY sequence_owner, sequence_name`

func isIdentitySequence(reference string) bool { return strings.Contains(reference, `."ISEQ$$_`) }

// readAllSequences returns the sequences without their columns.
func (c *conn) readAllSequences(ctx context.Context) (sequences []schema.SequenceState, err error) {
	var parseErr error
	err = each(ctx, c.main, listSequences, func(r record) {
		s, err := engine.ParseSequence(r[3], r[2], r[3], r[4], r[5])
		if err != nil {
			parseErr = err
			return
		}
		s.Start, s.Cache, s.Cycle = getFirstBound(&s), int64(r.number(6)), r[7] == "Y"
		s.Reference = c.dialect.Table(c.dialect.tableName(r))
		if !isIdentitySequence(s.Reference) {
			s.Name = c.dialect.tableName(r)
		}
		sequences = append(sequences, s)
	})
	return sequences, cmp.Or(translate(ctx, err, 0), parseErr)
}

// getFirstBound stands for the start of a sequence, which Oracle does not record.
func getFirstBound(s *schema.SequenceState) *big.Int {
	if s.Increment.Sign() < 0 {
		return s.Max
	}
	return s.Min
}

func (c *conn) ReadSequences(ctx context.Context, catalog *schema.Catalog) ([]schema.SequenceState, error) {
	sequences, err := c.readAllSequences(ctx)
	columns := catalog.GroupBySequence()
	for i := range sequences {
		sequences[i].Columns = columns[sequences[i].Reference]
		delete(columns, sequences[i].Reference)
	}
	for _, reference := range slices.Sorted(maps.Keys(columns)) {
		hidden := schema.NewCounter(columns[reference]...)
		hidden.Reference, hidden.Next = reference, nil
		sequences = append(sequences, hidden)
	}
	isOrphan := func(s schema.SequenceState) bool { return !c.NeedsObject(&s) && s.Columns == nil }
	return slices.DeleteFunc(sequences, isOrphan), err
}

func (*conn) NeedsObject(s *schema.SequenceState) bool { return s.Name != schema.Name{} }

func (c *conn) PlanSequence(
	s, existing *schema.SequenceState, catalog *schema.Catalog,
) (statements []string, isExact bool) {
	d := c.dialect
	if existing == nil && !c.NeedsObject(s) {
		return nil, false
	}
	s = new(*s)
	s.Start = getFirstBound(s)
	if existing != nil && s.Cache == 0 {
		s.Cache = existing.Cache
	}
	reference, options := d.Table(s.Name), formatSequenceOptions(s)
	if existing != nil {
		reference = existing.Reference
	}
	var restart []string
	switch {
	case existing == nil:
		restart = []string{"CREATE SEQUENCE " + reference + " START WITH " + getNextInBounds(s).String() + options}
	case !s.HasDefinitionOf(existing) || existing.Next == nil || s.Next.Cmp(existing.Next) != 0:
		restart = []string{d.formatRestart(existing, catalog, getNextInBounds(s), options)}
	}
	if restart != nil && s.IsExhausted() {
		restart = append(restart, formatDraws(reference, big.NewInt(1)))
	}
	statements = restart
	for _, name := range s.Columns {
		if existing != nil && slices.Contains(existing.Columns, name) {
			continue
		}
		modify := "ALTER TABLE " + d.Table(name.Table) + " MODIFY (" + d.Quote(name.Column)
		if isIdentitySequence(catalog.FindColumn(name).Sequence) {
			statements = append(statements, modify+" DROP IDENTITY)")
		}
		statements = append(statements, modify+" DEFAULT "+reference+".NEXTVAL)")
	}
	return statements, true
}

func getNextInBounds(s *schema.SequenceState) *big.Int {
	if s.IsExhausted() {
		return s.GetLimit()
	}
	return s.Next
}

func formatSequenceOptions(s *schema.SequenceState) string {
	cache, cycle := "NOCACHE", "NOCYCLE"
	if s.Cache > 1 {
		cache = fmt.Sprint("CACHE ", s.Cache)
	}
	if s.Cycle {
		cycle = "CYCLE"
	}
	return fmt.Sprintf(" INCREMENT BY %s MINVALUE %s MAXVALUE %s %s %s", s.Increment, s.Min, s.Max, cache, cycle)
}

// formatRestart returns the DDL after which a sequence issues next. That of an identity is changed through its column.
func (d dialect) formatRestart(s *schema.SequenceState, catalog *schema.Catalog, next *big.Int, options string) string {
	if !isIdentitySequence(s.Reference) {
		return fmt.Sprintf("ALTER SEQUENCE %s RESTART START WITH %s%s", s.Reference, next, options)
	}
	column := catalog.FindColumn(s.Columns[0])
	return fmt.Sprintf("ALTER TABLE %s MODIFY (%s GENERATED %s AS IDENTITY (START WITH %s%s))",
		d.Table(s.Columns[0].Table), d.Quote(column.Name), column.Clauses, next, options)
}

func formatDraws(reference string, count *big.Int) string {
	return fmt.Sprintf("DECLARE n NUMBER; BEGIN FOR i IN 1 .. %s LOOP n := %s.NEXTVAL; END LOOP; END;", count, reference)
}

func (c *conn) Advance(ctx context.Context, t *schema.Table, column *schema.Column) (err error) {
	if c.sequences == nil {
		c.sequences, err = c.readAllSequences(ctx)
		if err != nil {
			return err
		}
	}
	index := slices.IndexFunc(c.sequences, func(s schema.SequenceState) bool { return s.Reference == column.Sequence })
	if index < 0 {
		return report.New(report.SequencePrivilege, "table", t.Name.String(), "column", column.Name, "sequence", column.Sequence)
	}
	s := &c.sequences[index]
	// Another table of this import may share the sequence, and have postponed a move.
	if c.postponed[s.Reference] == "" {
		// The position within the cache shows only in a draw.
		err = each(ctx, c.main, "SELECT "+s.Reference+".NEXTVAL FROM dual", func(r record) {
			drawn, _ := new(big.Int).SetString(r[0], 10) // it is an integer
			s.Next = s.AddSteps(drawn, big.NewInt(1))
		})
	}
	if codeOf(err) == sequenceExhausted {
		return nil
	}
	if err != nil {
		return translate(ctx, err, 0)
	}
	stepCount, err := engine.CountUsedSteps(ctx, c, t, column, s)
	if err != nil || stepCount.Sign() == 0 {
		return err
	}
	if c.postponed[s.Reference] == "" && stepCount.Cmp(big.NewInt(mostDraws)) <= 0 {
		return engine.ExecAll(ctx, c, formatDraws(s.Reference, stepCount))
	}
	s.Next, s.Columns = s.AddSteps(s.Next, stepCount), []schema.ColumnName{{Table: t.Name, Column: column.Name}}
	catalog := &schema.Catalog{Tables: []*schema.Table{t}}
	c.postponed[s.Reference] = c.dialect.formatRestart(s, catalog, getNextInBounds(s), formatSequenceOptions(s))
	return nil
}

func (c *conn) Postponed() []string {
	statements := slices.Sorted(maps.Values(c.postponed))
	clear(c.postponed)
	c.sequences = nil // the statements move them, and an import may go on to create more
	return statements
}
