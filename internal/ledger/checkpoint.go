package ledger

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Checkpoint is what the target database remembers of the loads of one source. It changes in the same transaction as the rows.
type Checkpoint struct {
	// Filled has, for each table, the columns that the source has ever filled. A field that no record has any more is NULL in them all.
	Filled map[string][]string `json:"filled,omitempty"`
	// Migration is set between the first and the last batch of a load.
	Migration *Migration `json:"migration,omitempty"`

	source string
	// version counts the writes, so that a run can tell that another has come between.
	version int64
}

// Migration is how far a load has come.
type Migration struct {
	// Settings is a digest of those that it began with.
	Settings string `json:"settings"`
	Position string `json:"position"`
	report.Tally
	Tables []report.Table `json:"tables"`
	// Held has the number of rows that each table had before.
	Held []int64 `json:"held"`
	// RejectBytes is the size of the reject file.
	RejectBytes int64 `json:"reject_bytes,omitempty"`
}

var loads = &schema.Table{Name: schema.Loads, Key: []string{"source", "piece"}, Columns: []schema.Column{
	{Name: "source", Type: schema.Type{Kind: schema.Text, Length: 40}, NotNull: true}, {Name: "piece", Type: schema.Int64, NotNull: true},
	{Name: "version", Type: schema.Int64, NotNull: true}, {Name: "content", Type: schema.Type{Kind: schema.Text, Length: pieceLength}, NotNull: true},
}}

// pieceLength keeps a literal within what every engine takes.
const pieceLength = 1000

func (c *Checkpoint) own(d engine.Dialect) string {
	return d.Quote("source") + " = " + sqlgen.Text(d, c.source)
}

// ReadCheckpoint returns a source's checkpoint, which is empty if there is none.
func ReadCheckpoint(ctx context.Context, db engine.Conn, catalog *schema.Catalog, source string) (*Checkpoint, error) {
	c := &Checkpoint{source: source}
	if catalog.Find(schema.Loads) == nil {
		return c, nil
	}
	q := sqlgen.Scan(db.Dialect(), loads, loads.Columns[2:], c.own(db.Dialect()))
	q.Tail = "ORDER BY " + db.Dialect().Quote("piece")
	var content []byte
	err := engine.Rows(ctx, db, q, func(b *schema.Batch, row int) (err error) {
		c.version = b.Columns[0].Words[row]
		content, err = hex.AppendDecode(content, b.Columns[1].Bytes(row))
		return err
	})
	if err == nil && content != nil {
		err = json.Unmarshal(content, c)
	}
	return c, err
}

// Begin starts a transaction that holds the checkpoint, and fails if another run has written it since it was read.
func (c *Checkpoint) Begin(ctx context.Context, db engine.Conn, catalog *schema.Catalog) error {
	d := db.Dialect()
	if err := beginWith(ctx, db, loads, catalog.Find(loads.Name) != nil); err != nil {
		return err
	}
	_, err := db.Exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s AND %s = %d", d.Table(loads.Name), c.own(d), d.Quote("version"), c.version))
	if c.version++; err == nil {
		err = engine.ExecAll(ctx, db, c.insert(d, 0, []byte(" ")))
	}
	if engine.AsRejection(err) != nil {
		return report.New(report.Locked, "what", "the source "+c.source)
	}
	return err
}

// insert writes hexadecimal digits, which no character set or trimming can change.
func (c *Checkpoint) insert(d engine.Dialect, piece int, content []byte) string {
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s, %d, %d, '%x')", d.Table(loads.Name), sqlgen.List(d, "", schema.Names(loads.Columns)), sqlgen.Text(d, c.source), piece, c.version, content)
}

// Write saves the checkpoint, within the transaction that [Checkpoint.Begin] began.
func (c *Checkpoint) Write(ctx context.Context, db engine.Conn) error {
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	var statements []string
	for piece := range slices.Chunk(content, pieceLength/2) {
		statements = append(statements, c.insert(db.Dialect(), len(statements)+1, piece))
	}
	return engine.ExecAll(ctx, db, statements...)
}

// beginWith starts a transaction in which one of Synch's own tables exists.
func beginWith(ctx context.Context, db engine.Conn, t *schema.Table, exists bool) error {
	var before, within []string
	if creation := sqlgen.Create(db.Dialect(), t); !exists {
		within = append([]string{creation.Table}, creation.Loaded...)
	}
	if !db.Dialect().Traits().TransactionalDDL {
		before, within = within, nil
	}
	if err := engine.ExecAll(ctx, db, before...); err != nil {
		return err
	}
	if err := db.Begin(ctx); err != nil {
		return err
	}
	return engine.ExecAll(ctx, db, within...)
}
