package engine

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// Scripter runs SQL that people wrote. Use it through [RunScript].
type Scripter interface {
	// Engines returns the names under which a script is meant for this database: its own first, its family's last.
	Engines() []string
	// Split cuts a script into the pieces that are sent one by one. Where no statement commits by itself, that may be one piece.
	Split(script string) []Statement
	// ExecWithin runs a piece in the open transaction. It fails with report.EndsTransaction if the piece ends that, or tries to.
	ExecWithin(ctx context.Context, s Statement) error
	// Settings returns the statements that bring the session's settings back to what they are now.
	Settings(ctx context.Context) ([]string, error)
}

// Statement is a piece of a script.
type Statement struct {
	SQL    string
	Effect Effect
}

// Effect is what a statement does to a transaction.
type Effect uint8

// The effects.
const (
	Joins       Effect = iota // it is part of the transaction
	SetsSession               // it changes only the session
	MayCommit                 // it runs other statements, which cannot be seen
	Commits                   // it commits by itself, as DDL does on some engines
	Controls                  // it begins or ends a transaction, or leaves the database
)

// RunScript runs any number of statements in the open transaction, and then undoes their changes to the session's settings.
// A statement that would end the transaction is refused with report.EndsTransaction. Where the engine cannot
// know that beforehand, as of a procedure that commits on MySQL or Oracle, the same fault comes afterwards.
func RunScript(ctx context.Context, db Conn, script string) error {
	statements := db.Split(script)
	if i := slices.IndexFunc(statements, func(s Statement) bool { return s.Effect >= Commits }); i >= 0 {
		return EndsTransaction(statements[i].SQL)
	}
	return KeepingSettings(ctx, db, func() (err error) {
		for i := 0; i < len(statements) && err == nil; i++ {
			err = db.ExecWithin(ctx, statements[i])
		}
		return err
	})
}

// KeepingSettings calls work and, if that succeeds, brings the session's settings back.
func KeepingSettings(ctx context.Context, db Conn, work func() error) error {
	settings, err := db.Settings(ctx)
	if err == nil {
		err = work()
	}
	if err != nil {
		return err
	}
	return ExecAll(ctx, db, settings...)
}

// EndsTransaction returns the fault for a statement, or for the database's words about one.
func EndsTransaction(what string) *report.Fault {
	return report.New(report.EndsTransaction, "local", Opening(what))
}

// Opening returns enough of a statement to find it by.
func Opening(sql string) string {
	const most = 80
	text := []rune(strings.Join(strings.Fields(sql), " "))
	if len(text) > most {
		text = append(text[:most], '…')
	}
	return string(text)
}

// Phrasing tells effects by the first words of a statement, given in capitals with a space after each. The first match counts.
type Phrasing []struct {
	Words  *regexp.Regexp
	Effect Effect
}

// Of returns the effect of a statement with these words.
func (p Phrasing) Of(words string) Effect {
	for _, phrase := range p {
		if phrase.Words.MatchString(words) {
			return phrase.Effect
		}
	}
	return Joins
}

// Viewer reads views.
type Viewer interface {
	// Views returns the views that are wanted, in the order of their names.
	Views(ctx context.Context, wanted func(schema.Name) bool) ([]schema.View, error)
}

// Partitioner is implemented by engines whose partitions can travel.
type Partitioner interface {
	// Partitionings returns those of all partitioned tables.
	Partitionings(ctx context.Context) (map[schema.Name]schema.Partitioning, error)
	// Repartition returns the statements that give a table the wanted partitions and lose no row. It is false if there are none that do.
	Repartition(table schema.Name, has, wanted schema.Partitioning) (statements []string, possible bool)
}
