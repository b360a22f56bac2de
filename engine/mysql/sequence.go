package mysql

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

var nextValue = regexp.MustCompile("^nextval\\((`.+`)\\)$")

// parseSequenceDefault returns the MariaDB sequence that a column's default draws from, or "".
func parseSequenceDefault(c *schema.Column, expr string) string {
	if match := nextValue.FindStringSubmatch(expr); match != nil && c.Type.IsNumber() {
		return match[1]
	}
	return ""
}

func (c *conn) ReadSequences(ctx context.Context, catalog *schema.Catalog) (sequences []schema.SequenceState, err error) {
	if !c.dialect.maria {
		// MySQL would show each counter as it was up to a day ago.
		if _, err := c.Exec(ctx, "SET SESSION information_schema_stats_expiry = 0"); err != nil {
			return nil, err
		}
	}
	var references []string
	err = c.each(ctx, `SELECT table_name, table_type, auto_increment, table_schema FROM information_schema.tables
WHERE table_schema = DATABASE() AND (auto_increment IS NOT NULL OR table_type = 'SEQUENCE') ORDER BY table_name`,
		func(row []string) {
			if row[1] == "SEQUENCE" {
				references = append(references, c.dialect.Table(schema.Name{Schema: row[3], Table: row[0]}))
			} else if t := catalog.Find(schema.Name{Table: row[0]}); t != nil {
				sequences = append(sequences, buildCounters(t, row[2])...)
			}
		})
	if err != nil {
		return nil, err
	}
	columns := catalog.GroupBySequence()
	// A default may name a sequence that is in another database, or that the user cannot see.
	references = slices.AppendSeq(references, maps.Keys(columns))
	slices.Sort(references)
	for _, reference := range slices.Compact(references) {
		s, err := c.readSequence(ctx, reference)
		if report.Is(err, report.NoRight) {
			s, err = schema.NewCounter(), nil
			s.Reference, s.Next = reference, nil
		}
		if err != nil {
			return nil, err
		}
		_, name, _ := strings.Cut(strings.TrimSuffix(reference, "`"), "`.`")
		s.Name, s.Columns = schema.Name{Table: strings.ReplaceAll(name, "``", "`")}, columns[reference]
		sequences = append(sequences, s)
	}
	return sequences, nil
}

// buildCounters returns the counter of a table's AUTO_INCREMENT column, if the user can see that column.
func buildCounters(t *schema.Table, next string) (counters []schema.SequenceState) {
	for _, column := range t.Columns {
		if column.Identity {
			s := schema.NewCounter(schema.ColumnName{Table: t.Name, Column: column.Name})
			if number, isNumber := new(big.Int).SetString(next, 10); isNumber && number.Sign() > 0 {
				s.Next = number
			}
			counters = append(counters, s)
		}
	}
	return counters
}

// readSequence reads a MariaDB sequence. Next is the first number beyond the server's cache.
func (c *conn) readSequence(ctx context.Context, reference string) (s schema.SequenceState, err error) {
	var values []string
	err = c.each(ctx, `SELECT start_value, IF(increment = 0, @@global.auto_increment_increment, increment), minimum_value,
  maximum_value, next_not_cached_value, cache_size, cycle_option FROM `+reference, func(row []string) { values = row })
	if err != nil {
		return s, err
	}
	s, err = engine.ParseSequence(values...)
	s.Cache, _ = strconv.ParseInt(values[5], 10, 64) // the column is an integer
	s.Reference, s.Cycle = reference, values[6] != "0"
	return s, err
}

func (c *conn) NeedsObject(s *schema.SequenceState) bool {
	return c.dialect.maria && s.Name != schema.Name{} && (!s.Owned || !s.IsCounter())
}

func (c *conn) PlanSequence(s, existing *schema.SequenceState, _ *schema.Catalog) (statements []string, isExact bool) {
	d := c.dialect
	switch isCounter := existing != nil && existing.Reference == ""; {
	case isCounter && s.Next.Cmp(existing.Next) > 0:
		statements = []string{fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT = %s", d.Table(s.Columns[0].Table), s.Next)}
		return statements, s.IsCounter()
	case isCounter:
		return nil, s.IsCounter()
	case existing == nil && !c.NeedsObject(s):
		return nil, false
	}
	// MariaDB reserves the extreme values, and must be able to add a whole cache to a bound.
	s = new(s.Clamp(big.NewInt(math.MinInt64+1), big.NewInt(math.MaxInt64-1)))
	cycle := map[bool]string{true: "CYCLE", false: "NOCYCLE"}[s.Cycle]
	options := fmt.Sprintf(" INCREMENT BY %s MINVALUE %s MAXVALUE %s START WITH %s CACHE %d %s",
		s.Increment, s.Min, s.Max, s.Start, s.Cache, cycle)
	reference := d.Quote(s.Name.Table)
	isRedefined := existing == nil || !s.HasDefinitionOf(existing)
	if existing == nil {
		statements = []string{"CREATE SEQUENCE " + reference + options}
	} else {
		reference = existing.Reference
	}
	if existing != nil && isRedefined {
		statements = []string{"ALTER SEQUENCE " + reference + options + " RESTART"}
	}
	switch {
	case s.IsExhausted():
		statements = append(statements, fmt.Sprintf("DO SETVAL(%s, %s, 1)", reference, s.GetLimit()))
	case isRedefined || existing.Next == nil || s.Next.Cmp(existing.Next) != 0:
		statements = append(statements, fmt.Sprintf("ALTER SEQUENCE %s RESTART WITH %s", reference, s.Next))
	}
	for _, name := range s.Columns {
		if existing == nil || !slices.Contains(existing.Columns, name) {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT (NEXTVAL(%s))",
				d.Table(name.Table), d.Quote(name.Column), reference))
		}
	}
	return statements, true
}

// Advance moves a MariaDB sequence. An AUTO_INCREMENT counter follows the inserted values by itself.
func (c *conn) Advance(ctx context.Context, t *schema.Table, column *schema.Column) error {
	s, err := c.readSequence(ctx, column.Sequence)
	var stepCount *big.Int
	if err == nil {
		// The position is somewhere in the cache. SETVAL ignores a number that is behind it.
		s.Next = s.AddSteps(s.Next, big.NewInt(-s.Cache))
		if s.IsAfter(s.Start, s.Next) {
			s.Next = s.Start
		}
		stepCount, err = engine.CountUsedSteps(ctx, c, t, column, &s)
	}
	if err == nil && stepCount.Sign() > 0 {
		last := s.AddSteps(s.Next, stepCount.Sub(stepCount, big.NewInt(1)))
		_, err = c.Exec(ctx, fmt.Sprintf("DO SETVAL(%s, %s, 1)", s.Reference, last))
	}
	if report.Is(err, report.NoRight) {
		return report.New(report.SequencePrivilege, "table", t.Name.String(), "column", column.Name, "sequence", column.Sequence)
	}
	return err
}
