package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const (
	// maxRaceDistance is how far a sequence is moved by nextval. Over a short distance setval could move
	// it back, behind numbers that an application has drawn since the position was read.
	maxRaceDistance = 10_000
	// maxDrawDistance is how far it is moved by nextval if the user lacks the privilege for setval.
	maxDrawDistance = 10_000_000
)

// listSequences leaves out the sequences of extensions and the temporary ones.
const listSequences = `SELECT q.seqrelid::regclass::text, n.nspname, c.relname, coalesce(d.deptype::text, ''),
  q.seqstart::text, q.seqincrement::text, q.seqmin::text, q.seqmax::text, q.seqcache, q.seqcycle,
  has_schema_privilege(n.oid, 'USAGE') AND has_sequence_privilege(c.oid, 'SELECT'),
  has_sequence_privilege(c.oid, 'USAGE'), has_sequence_privilege(c.oid, 'UPDATE'), pg_has_role(c.relowner, 'USAGE')
FROM pg_sequence q JOIN pg_class c ON c.oid = q.seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.refclassid = d.classid
    AND d.deptype IN ('a', 'i')
WHERE c.relpersistence <> 't' AND `

const isNotInExtension = `NOT EXISTS (SELECT FROM pg_depend
  WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')`

// localSequence is a sequence, and the user's privileges on it.
type localSequence struct {
	schema.SequenceState
	canSelect, canUse, canUpdate, isOwner bool
}

// readLocalSequences returns the sequences that meet a condition. A counter has no columns yet.
func (c *conn) readLocalSequences(ctx context.Context, condition string) (sequences []localSequence, err error) {
	r := &catalogReader{conn: c}
	var row localSequence
	var namespace, name, dependency string
	var numbers [5]string
	var parseErr error
	err = r.each(ctx, listSequences+condition+" ORDER BY 2, 3", func() {
		s := row
		s.SequenceState, err = engine.ParseSequence(numbers[:]...)
		parseErr = errors.Join(parseErr, err)
		s.Reference, s.Cache, s.Cycle, s.Owned = row.Reference, row.Cache, row.Cycle, dependency == "a"
		if dependency != "i" {
			s.Name = r.name(namespace, name)
		}
		sequences = append(sequences, s)
	}, &row.Reference, &namespace, &name, &dependency, &numbers[0], &numbers[1], &numbers[2], &numbers[3],
		&row.Cache, &row.Cycle, &row.canSelect, &row.canUse, &row.canUpdate, &row.isOwner)
	err = cmp.Or(translate(err), parseErr)
	for i := 0; i < len(sequences) && err == nil; i++ {
		if s := &sequences[i]; s.canSelect {
			err = c.readPosition(ctx, &s.SequenceState, "last_value, is_called FROM "+s.Reference)
		}
	}
	return sequences, err
}

// readPosition sets Next from a query for a number, and for whether that number has been issued.
func (c *conn) readPosition(ctx context.Context, s *schema.SequenceState, query string) error {
	var number int64
	var isIssued bool
	r := &catalogReader{conn: c}
	return translate(r.each(ctx, "SELECT "+query, func() {
		s.Next = big.NewInt(number)
		if isIssued {
			s.Next = s.AddSteps(s.Next, big.NewInt(1))
		}
	}, &number, &isIssued))
}

func (c *conn) ReadSequences(ctx context.Context, catalog *schema.Catalog) (sequences []schema.SequenceState, err error) {
	local, err := c.readLocalSequences(ctx, isNotInExtension)
	columns := catalog.GroupBySequence()
	for _, s := range local {
		s.Columns = columns[s.Reference]
		s.Owned = s.Owned && len(s.Columns) == 1
		if s.Name != (schema.Name{}) || s.Columns != nil {
			sequences = append(sequences, s.SequenceState)
		}
	}
	return sequences, err
}

func (c *conn) NeedsObject(s *schema.SequenceState) bool { return s.Name != schema.Name{} }

func (c *conn) PlanSequence(
	s, existing *schema.SequenceState, catalog *schema.Catalog,
) (statements []string, isExact bool) {
	d := c.dialect
	if existing == nil && !c.NeedsObject(s) {
		return nil, false
	}
	isIdentity := !c.NeedsObject(s) && !c.NeedsObject(existing)
	lowest, highest := int64(math.MinInt64), uint64(math.MaxInt64)
	if isIdentity {
		lowest, highest = catalog.FindColumn(s.Columns[0]).Type.IntRange()
	}
	s = new(s.Clamp(big.NewInt(lowest), new(big.Int).SetUint64(highest)))
	options := formatSequenceOptions(s, isIdentity)

	reference := d.Table(s.Name)
	if existing != nil {
		reference = existing.Reference
	}
	for _, name := range s.Columns {
		if existing == nil || !slices.Contains(existing.Columns, name) {
			// An identity is dropped first, because its sequence may have the name of the new one.
			statements = append(statements, d.formatAlterColumn(name, "DROP IDENTITY IF EXISTS"))
		}
	}
	isRedefined := existing == nil || !s.HasDefinitionOf(existing)
	switch {
	case existing == nil && s.Name.Schema != "" && !slices.Contains(catalog.Schemas, s.Name.Schema):
		statements = append(statements, "CREATE SCHEMA IF NOT EXISTS "+d.Quote(s.Name.Schema))
		fallthrough
	case existing == nil:
		statements = append(statements, "CREATE SEQUENCE "+reference+options)
	case isRedefined:
		statements = append(statements, "ALTER SEQUENCE "+reference+options+" RESTART")
	}
	literal := sqlgen.Text(d, reference)
	for _, name := range s.Columns {
		if existing == nil || !slices.Contains(existing.Columns, name) {
			statements = append(statements, d.formatAlterColumn(name, "SET DEFAULT nextval("+literal+")"))
		}
	}
	if existing == nil && s.Owned {
		owner := s.Columns[0]
		statements = append(statements, "ALTER SEQUENCE "+reference+" OWNED BY "+d.Table(owner.Table)+"."+d.Quote(owner.Column))
	}
	if isRedefined || existing.Next == nil || s.Next.Cmp(existing.Next) != 0 {
		statements = append(statements, formatSetval(literal, s))
	}
	return statements, true
}

func (d dialect) formatAlterColumn(name schema.ColumnName, action string) string {
	return "ALTER TABLE " + d.Table(name.Table) + " ALTER " + d.Quote(name.Column) + " " + action
}

func formatSequenceOptions(s *schema.SequenceState, isIdentity bool) string {
	var dataType, cycle string
	switch {
	case isIdentity: // its type is that of its column
	case s.Max.Int64() == math.MaxInt32 && s.Min.Int64() >= math.MinInt32:
		dataType = " AS integer"
	default:
		dataType = " AS bigint"
	}
	if !s.Cycle {
		cycle = "NO "
	}
	return fmt.Sprintf("%s INCREMENT BY %s MINVALUE %s MAXVALUE %s START WITH %s CACHE %d %sCYCLE",
		dataType, s.Increment, s.Min, s.Max, s.Start, max(s.Cache, 1), cycle)
}

// formatSetval returns the statement after which the sequence issues s.Next, or is exhausted.
func formatSetval(literal string, s *schema.SequenceState) string {
	if s.IsExhausted() {
		return fmt.Sprintf("SELECT setval(%s, '%s', true)", literal, s.GetLimit())
	}
	return fmt.Sprintf("SELECT setval(%s, '%s', false)", literal, s.Next)
}

func (c *conn) Advance(ctx context.Context, t *schema.Table, column *schema.Column) error {
	literal := sqlgen.Text(c.dialect, column.Sequence)
	// Of two imports at once, the one with the smaller numbers must not come last.
	if _, err := c.Exec(ctx, "SELECT pg_advisory_xact_lock(1259, "+literal+"::regclass::oid::int)"); err != nil {
		return err
	}
	s, err := c.readForAdvance(ctx, t, column, literal)
	if err != nil {
		return err
	}
	isKnown := s.Next != nil
	if !isKnown {
		s.Next = s.Start
	}
	stepCount, err := engine.CountUsedSteps(ctx, c, t, column, &s.SequenceState)
	if err != nil || stepCount.Sign() == 0 {
		return err
	}
	isWithin := func(distance int64) bool { return isKnown && stepCount.Cmp(big.NewInt(distance)) <= 0 }
	switch {
	case s.canUpdate && isWithin(maxRaceDistance), !s.canUpdate && s.canUse && isWithin(maxDrawDistance):
		_, err = c.Exec(ctx, fmt.Sprintf("SELECT count(nextval(%s)) FROM generate_series(1, %s)", literal, stepCount))
	case s.canUpdate && isKnown:
		s.Next = s.AddSteps(s.Next, stepCount)
		_, err = c.Exec(ctx, formatSetval(literal, &s.SequenceState))
	default:
		err = report.New(report.SequencePrivilege, "table", t.Name.String(), "column", column.Name, "sequence", column.Sequence)
	}
	return err
}

// readForAdvance reads a column's sequence, after making sure that no session has cached an imported number.
func (c *conn) readForAdvance(
	ctx context.Context, t *schema.Table, column *schema.Column, literal string,
) (*localSequence, error) {
	found, err := c.readLocalSequences(ctx, "c.oid = "+literal+"::regclass")
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the default of %s.%s names %s, which is not a sequence", t.Name, column.Name, column.Sequence)
	}
	s := &found[0]
	if !s.canSelect && s.canUse {
		// The function is NULL until the first nextval, whatever the position.
		query := fmt.Sprintf("coalesce(pg_sequence_last_value(%[1]s), nextval(%[1]s)), true", literal)
		if err := c.readPosition(ctx, &s.SequenceState, query); err != nil {
			return nil, err
		}
	}
	if s.Cache <= 1 || s.Next == nil {
		return s, nil
	}
	// Any number behind the position may be in a session's cache. Rows of this transaction have an age of at most 0.
	operator := map[int]string{1: "<", -1: ">"}[s.Increment.Sign()]
	name := c.dialect.Quote(column.Name)
	condition := fmt.Sprintf("%[1]s %[2]s %[3]s AND NOT %[1]s %[2]s %[4]s AND age(xmin) <= 0", name, operator, s.Next, s.Start)
	exists := "EXISTS (SELECT FROM " + c.dialect.Table(t.Name) + " WHERE " + condition + ")::int::int8"
	mayBeCached, err := engine.Number(ctx, c, sqlgen.Number(exists, "(SELECT) one", ""))
	if err != nil || mayBeCached == 0 {
		return s, err
	}
	if !s.isOwner {
		return nil, report.New(report.SequenceCached, "table", t.Name.String(), "column", column.Name, "sequence", s.Reference)
	}
	// This rewrites the sequence, which makes every session discard its cache, and locks it until the commit.
	if _, err := c.Exec(ctx, fmt.Sprintf("ALTER SEQUENCE %s CACHE %d", s.Reference, s.Cache)); err != nil {
		return nil, err
	}
	return s, c.readPosition(ctx, &s.SequenceState, "last_value, is_called FROM "+s.Reference)
}
