package sqlite

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// formatKeyCounter returns what follows the column in the PRIMARY KEY of a new table. Only a rowid can have a counter.
func formatKeyCounter(t *schema.Table) string {
	key := t.Pick(t.Key)
	if len(key) == 1 && key[0].NeverReuses && fold(dialect{}.ColumnType(t, &key[0])) == "integer" {
		return " AUTOINCREMENT"
	}
	return ""
}

// ReadSequences returns the counters of the tables with AUTOINCREMENT. Another rowid has none: it follows the greatest.
func (c *conn) ReadSequences(ctx context.Context, catalog *schema.Catalog) (sequences []schema.SequenceState, err error) {
	for _, t := range catalog.Tables {
		if len(t.Key) != 1 || !t.Pick(t.Key)[0].Identity {
			continue
		}
		_, _, _, _, hasCounter, err := c.db.TableColumnMetadata("main", t.Name.Table, t.Key[0])
		if err != nil {
			return nil, c.translate(ctx, err, 0)
		}
		if hasCounter {
			sequences = append(sequences, schema.NewCounter(schema.ColumnName{Table: t.Name, Column: t.Key[0]}))
		}
	}
	if sequences == nil {
		return nil, nil // sqlite_sequence may not exist
	}
	r := &catalogReader{conn: c}
	err = r.each(ctx, "SELECT name, seq FROM main.sqlite_sequence WHERE seq > 0", func(row *sqlite3.Stmt) error {
		table := row.ColumnText(0)
		index := slices.IndexFunc(sequences, func(s schema.SequenceState) bool { return s.Columns[0].Table.Table == table })
		if index >= 0 {
			sequences[index].Next = sequences[index].AddSteps(big.NewInt(row.ColumnInt64(1)), big.NewInt(1))
		}
		return nil
	})
	return sequences, err
}

func (*conn) NeedsObject(*schema.SequenceState) bool { return false }

func (*conn) PlanSequence(s, existing *schema.SequenceState, _ *schema.Catalog) (statements []string, isExact bool) {
	if existing == nil {
		return nil, false
	}
	if last := new(big.Int).Sub(s.Next, big.NewInt(1)); s.Next.Cmp(existing.Next) > 0 && last.IsInt64() {
		name := sqlgen.Text(dialect{}, s.Columns[0].Table.Table)
		statements = []string{"DELETE FROM main.sqlite_sequence WHERE name = " + name,
			fmt.Sprintf("INSERT INTO main.sqlite_sequence VALUES (%s, %s)", name, last)}
	}
	return statements, s.IsCounter()
}
