package exact

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// pair is a sender and a receiver with their databases.
type pair struct {
	t              *testing.T
	source, target *testdb.DB
	hq, east       *testsite.Site
}

func newPair(t *testing.T, from, to *testdb.Engine) *pair {
	t.Helper()
	return connectPair(t, from.New(t), to.New(t))
}

func connectPair(t *testing.T, source, target *testdb.DB) *pair {
	t.Helper()
	p := &pair{t: t, source: source, target: target}
	p.hq, p.east = testsite.Pair(t, source.URL, target.URL)
	return p
}

// sendChanges runs the statements at the source, and sends one bundle.
func (p *pair) sendChanges(statements ...string) report.File {
	p.t.Helper()
	p.source.Exec(statements...)
	return testsite.Send(p.hq, p.east)
}

// requireRefusal exports a bundle whose import must be refused with no change, and returns its paths.
// The sender gets the receipt, so that its next bundle replaces that one.
func (p *pair) requireRefusal(code report.Code, words ...string) []string {
	p.t.Helper()
	paths := p.hq.MustExport(site.ExportOptions{})
	p.target.Unchanged(func() {
		p.t.Helper()
		run, err := p.east.TryImport(paths...)
		testsite.WantFault(p.t, err, report.Refused, code, words...)
		p.hq.MustImport(run.Files[0].Receipt)
	})
	return paths
}

// requireEqual fails unless query gives the same rows at both ends.
func (p *pair) requireEqual(query string) {
	p.t.Helper()
	p.target.WantQuery(query, p.source.Query(query)...)
}

// requireAudit fails unless an audit has the expected outcome.
func (p *pair) requireAudit(expected report.Outcome) {
	p.t.Helper()
	var options site.ExportOptions
	options.Audit = true
	paths := p.hq.MustExport(options)
	testkit.Equal(p.t, "the number of files", len(paths), 1)
	run, err := p.east.TryImport(paths...)
	if run.Files[0].Outcome != expected {
		p.t.Fatalf("the audit's outcome is %s, expected %s: %v", run.Files[0].Outcome, expected, err)
	}
}

// exportWithNotes returns the result of an export that must succeed.
func (p *pair) exportWithNotes() report.File {
	p.t.Helper()
	run, err := p.hq.Export(p.t.Context(), site.ExportOptions{})
	testkit.Must(p.t, err)
	return run.Files[0]
}
