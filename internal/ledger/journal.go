package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/sqlgen"
)

// journalRow is the kind of the rows that hold a stream's unfinished DDL, as a document.
// The bundle number of the first piece counts the steps that are done.
const journalRow = "ddl"

// Journal is where one stream records DDL that commits by itself, before that runs.
type Journal struct{ ledger *Ledger }

// Journal returns the stream's journal, which may be empty.
func (l *Ledger) Journal() Journal { return Journal{l} }

// ListJournals returns the journals, of any stream, that are not empty.
func (l *Ledger) ListJournals(ctx context.Context) ([]Journal, error) {
	var streams []bundle.Stream
	err := l.read(ctx, l.is("kind", journalRow), func(row Claim, _ bundle.Position) {
		stream := bundle.Stream{Sender: row.Sender, Feed: row.Feed, Receiver: l.stream.Receiver}
		if !slices.Contains(streams, stream) {
			streams = append(streams, stream)
		}
	})
	journals := make([]Journal, len(streams))
	for i, stream := range streams {
		journals[i] = Journal{&Ledger{db: l.db, dialect: l.dialect, table: l.table, exists: true, stream: stream}}
	}
	return journals, err
}

// Stream returns the stream whose journal this is.
func (j Journal) Stream() bundle.Stream { return j.ledger.stream }

func (j Journal) selectFirstPiece() string {
	return j.ledger.row(journalRow, j.ledger.formatPieceName(0))
}

// Read decodes the journal into content, which an empty journal leaves as it is, and returns how many steps are done.
func (j Journal) Read(ctx context.Context, content any) (doneCount int, err error) {
	_, err = j.ledger.readDocument(ctx, journalRow, content)
	if err != nil {
		return 0, err
	}
	err = j.ledger.read(ctx, j.selectFirstPiece(), func(_ Claim, at bundle.Position) { doneCount = int(at.Number) })
	return doneCount, err
}

// Write replaces the journal in the open transaction.
func (j Journal) Write(ctx context.Context, content any, doneCount int) error {
	encoded, err := encodeDocument(content)
	if err != nil {
		return err
	}
	at := bundle.Position{Number: int64(doneCount), ID: noBundle}
	return engine.ExecAll(ctx, j.ledger.db, j.ledger.buildDocumentSQL(journalRow, encoded, at)...)
}

// Clear empties the journal in the open transaction.
func (j Journal) Clear(ctx context.Context) error {
	_, err := j.ledger.remove(ctx, j.ledger.selectDocument(journalRow))
	return err
}

// Update calls change in a transaction of its own, and creates the ledger's table first if that is missing.
func (j Journal) Update(ctx context.Context, change func() error) error {
	l := j.ledger
	if err := beginWith(ctx, l.db, l.table, l.exists); err != nil {
		return err
	}
	l.exists = true
	if err := change(); err != nil {
		return err
	}
	return l.db.Commit(ctx)
}

// RecordProgress commits how many steps are done. No transaction may be open.
func (j Journal) RecordProgress(ctx context.Context, doneCount int) error {
	d := j.ledger.dialect
	sql := fmt.Sprintf("UPDATE %s SET %s = %d WHERE %s", d.Table(j.ledger.table.Name), d.Quote("bundle_number"), doneCount, j.selectFirstPiece())
	return j.Update(ctx, func() error { return engine.ExecAll(ctx, j.ledger.db, sql) })
}

// unknownVersion marks a view or a table's partitions as the stream's, before their DDL is known to have run.
const unknownVersion = "unknown"

// MarkIntent marks a name as the stream's in the open transaction, unless it has the mark already.
func (l *Ledger) MarkIntent(ctx context.Context, m *bundle.Manifest, mark Mark, name string) error {
	if l.HasAny(name, mark) {
		return nil
	}
	return l.Mark(ctx, m, mark, name, unknownVersion)
}

// BuildStructureSQL returns the statements that record a bundle's changes of structure without its rows: the
// stream's claims, its memory, and that the partitions of these tables are its own.
func (l *Ledger) BuildStructureSQL(m *bundle.Manifest, memory resolver.Memory, partitioned []string) ([]string, error) {
	encoded, err := encodeDocument(memory)
	if err != nil {
		return nil, err
	}
	statements := slices.Concat(l.buildClaimSQL(m), l.buildDocumentSQL(memoryRow, encoded, m.Position()))
	unmarked := slices.DeleteFunc(slices.Clone(partitioned), func(table string) bool { return l.HasAny(table, Partitioned) })
	return append(statements, sqlgen.Map(unmarked, func(table string) string {
		return l.buildMarkSQL(m, Partitioned, table, unknownVersion)
	})...), nil
}
