// Package ledger keeps the table in which a receiver records what it has applied,
// and which stream fills which table. It changes in the same transaction as the rows.
package ledger

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// The kinds of row in the ledger.
const (
	positionRow = "position" // named for the stream: its last bundle
	bundleRow   = "bundle"   // named for the stream and a bundle that was applied or covered
	formatRow   = "format"   // its number is the ledger's format; format 1 has no such row
)

const format = 1

// Table returns the ledger's definition.
func Table() *schema.Table {
	text := func(name string, length int64) schema.Column {
		return schema.Column{Name: name, Type: schema.Type{Kind: schema.Text, Length: length}, NotNull: true}
	}
	return &schema.Table{Name: schema.Ledger, Key: []string{"kind", "name"}, Columns: []schema.Column{
		text("kind", 16), text("name", 400), text("sender", 40), text("feed", 40),
		{Name: "epoch", Type: schema.Int64, NotNull: true}, {Name: "bundle_number", Type: schema.Int64, NotNull: true},
		text("bundle_id", 64), {Name: "applied_utc", Type: schema.Type{Kind: schema.Timestamp}, NotNull: true},
		{Name: "detail", Type: schema.Type{Kind: schema.Text, Length: pieceChars}},
	}}
}

// Ledger is one stream's view of the ledger.
type Ledger struct {
	// Position is where the stream stood when it was read.
	Position bundle.Position

	db      engine.Conn
	dialect engine.Dialect
	table   *schema.Table
	exists  bool
	stream  bundle.Stream
	dryRun  bool
	claims  map[string][]Claim
	marks   map[marked]string
	// The claims that this import ends, and those that it makes.
	ended, begun []Claim
	// memory is the stream's, as it was read.
	memory string
	// previewedMemory replaces that after a dry run.
	previewedMemory resolver.Memory
}

// Exists reports whether the database has the ledger's table.
func (l *Ledger) Exists() bool { return l.exists }

func (l *Ledger) name() string { return l.stream.Sender + "/" + l.stream.Feed }

func (l *Ledger) is(column, value string) string {
	return l.dialect.Quote(column) + " = " + sqlgen.Text(l.dialect, value)
}

func (l *Ledger) row(kind, name string) string {
	return sqlgen.And(l.is("kind", kind), l.is("name", name))
}

func (l *Ledger) read(ctx context.Context, where string, visit func(Claim, bundle.Position)) error {
	if !l.exists {
		return nil
	}
	q := sqlgen.Scan(l.dialect, l.table, l.table.Pick([]string{"name", "sender", "feed", "epoch", "bundle_number", "bundle_id", "kind"}), where)
	return engine.Rows(ctx, l.db, q, func(b *schema.Batch, row int) error {
		text := func(i int) string { return string(b.Columns[i].Bytes(row)) }
		visit(Claim{Sender: text(1), Feed: text(2), kind: text(6), name: text(0)}, bundle.Position{Epoch: b.Columns[3].Words[row], Number: b.Columns[4].Words[row], ID: text(5)})
		return nil
	})
}

func open(db engine.Conn, catalog *schema.Catalog, stream bundle.Stream) *Ledger {
	return &Ledger{db: db, dialect: db.Dialect(), table: Table(), exists: catalog.Find(schema.Ledger) != nil, stream: stream}
}

// Read reads what the ledger says of a stream, and of all tables.
func Read(ctx context.Context, db engine.Conn, catalog *schema.Catalog, stream bundle.Stream) (l *Ledger, err error) {
	l = open(db, catalog, stream)
	if l.claims, err = Claims(ctx, db, catalog); err != nil {
		return nil, err
	}
	if err := l.readMarks(ctx); err != nil {
		return nil, err
	}
	return l, l.readPosition(ctx)
}

func (l *Ledger) readPosition(ctx context.Context) error {
	return l.read(ctx, l.row(positionRow, l.name()), func(_ Claim, at bundle.Position) {
		if at.Number > 0 {
			l.Position = at
		}
	})
}

// Position returns where a stream stands at the receiver.
func Position(ctx context.Context, db engine.Conn, stream bundle.Stream) (bundle.Position, error) {
	catalog, err := db.Catalog(ctx)
	if err != nil {
		return bundle.Position{}, err
	}
	l := open(db, catalog, stream)
	err = l.readPosition(ctx)
	return l.Position, err
}

// Has reports whether a bundle was applied, or covered or replaced by one that was.
func (l *Ledger) Has(ctx context.Context, id string) (found bool, err error) {
	err = l.read(ctx, l.row(bundleRow, l.name()+"/"+id), func(Claim, bundle.Position) { found = true })
	return found, err
}

func (l *Ledger) insert(kind, name string, at bundle.Position, detail ...string) string {
	d, stamp := l.dialect, schema.Type{Kind: schema.Timestamp}
	values := append(sqlgen.Map([]string{kind, name, l.stream.Sender, l.stream.Feed}, func(text string) string { return sqlgen.Text(d, text) }),
		report.Number(at.Epoch), report.Number(at.Number), sqlgen.Text(d, at.ID), d.Literal(&stamp, schema.WordValue(time.Now().Unix()*schema.Second)))
	values = append(values, sqlgen.Map(detail, func(text string) string { return sqlgen.Text(d, text) })...)
	return "INSERT INTO " + d.Table(l.table.Name) + " (" + sqlgen.List(d, "", schema.Names(l.table.Columns[:len(values)])) + ") VALUES (" + strings.Join(values, ", ") + ")"
}

func (l *Ledger) buildDeleteSQL(where string) string {
	return "DELETE FROM " + l.dialect.Table(l.table.Name) + " WHERE " + where
}

func (l *Ledger) remove(ctx context.Context, where string) (int64, error) {
	return l.db.Exec(ctx, l.buildDeleteSQL(where))
}

// noBundle holds the place of an id until a stream's first bundle is applied.
const noBundle = "none"

// move replaces the stream's position. That locks it, and fails if another process has moved it since it was read.
func (l *Ledger) move(ctx context.Context, to bundle.Position) error {
	to.ID = cmp.Or(to.ID, noBundle)
	_, err := l.remove(ctx, sqlgen.And(l.row(positionRow, l.name()), l.is("bundle_id", cmp.Or(l.Position.ID, noBundle))))
	if err == nil {
		err = engine.ExecAll(ctx, l.db, l.insert(positionRow, l.name(), to))
	}
	return err
}

// Begin starts a transaction that holds the stream's position where it is.
func (l *Ledger) Begin(ctx context.Context, dryRun bool) error {
	l.dryRun = dryRun
	if err := beginWith(ctx, l.db, l.table, l.exists || dryRun); err != nil || dryRun {
		return err
	}
	err := l.move(ctx, l.Position)
	if engine.AsRejection(err) != nil {
		return report.New(report.Locked, "what", "the stream "+l.name())
	}
	l.exists = true
	return err
}

// Record moves the position, and notes the bundle and those that it makes needless.
func (l *Ledger) Record(ctx context.Context, m *bundle.Manifest) error {
	if err := l.move(ctx, m.Position()); err != nil {
		return err
	}
	if err := l.recordCreated(ctx, m); err != nil {
		return err
	}
	ids := slices.Clone(m.Covers)
	if l.Position.Epoch == m.Epoch {
		ids = ids[l.Position.Number-m.Base:]
	} else {
		ids = append(ids, m.Replaces...)
	}
	var statements []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append(ids, m.ID)))) {
		if seen, err := l.Has(ctx, id); err != nil {
			return err
		} else if !seen {
			statements = append(statements, l.insert(bundleRow, l.name()+"/"+id, m.Position()))
		}
	}
	return engine.ExecAll(ctx, l.db, statements...)
}

// RecordClaims notes the tables that the bundle fills.
func (l *Ledger) RecordClaims(ctx context.Context, m *bundle.Manifest) error {
	return engine.ExecAll(ctx, l.db, l.buildClaimSQL(m)...)
}

func (l *Ledger) buildClaimSQL(m *bundle.Manifest) (statements []string) {
	for _, claim := range l.ended {
		statements = append(statements, l.buildDeleteSQL(l.row(claim.kind, claim.name)))
	}
	for _, claim := range l.begun {
		statements = append(statements, l.insert(claim.kind, claim.name, m.Position()))
	}
	return statements
}
