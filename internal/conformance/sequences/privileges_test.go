package sequences_test

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestBackupNamesAnUnreadableStandaloneSequence(t *testing.T) {
	t.Parallel()
	b := newBackup(t, testdb.Postgres, "CREATE TABLE item (id serial PRIMARY KEY, name text); INSERT INTO item VALUES (DEFAULT)")
	_, err := b.source.Admin.Exec("CREATE SEQUENCE public.ticket_no")
	testkit.Must(t, err)
	run, err := b.Export(t.Context(), site.ExportOptions{Out: t.TempDir()})
	testkit.Must(t, err)
	testsite.WantNote(t, run.Files[0], report.SequenceSkipped, "ticket_no")
	b.paths = []string{run.Files[0].Path}
	target := testdb.Postgres.New(t)
	b.restoreInto(t, target)
	requireNextID(t, target, "item", "2")
}
