package hostile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/cmd"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testforge"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/site"
)

func TestMain(m *testing.M) { testsite.Main(m, cmd.Main) }

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	testkit.Must(t, err)
	return content
}

// forge writes a changed copy of a file that from has signed.
func forge(t *testing.T, path string, from, to *testsite.Site, edit func(*bundle.Manifest)) string {
	t.Helper()
	f := testforge.Open(t, read(t, path), read(t, from.Dir, "keys/identity.txt"), read(t, from.Dir, "keys/signing.key"))
	edit(f.Manifest)
	card, err := bundle.ParseCard(read(t, to.CardPath()))
	testkit.Must(t, err)
	forged := filepath.Join(t.TempDir(), filepath.Base(path))
	testkit.Must(t, os.WriteFile(forged, f.Seal(t, card), 0o600))
	return forged
}

func pair(t *testing.T) (hq, east *testsite.Site, source, target *testdb.DB) {
	source, target = testdb.SQLite.New(t), testdb.SQLite.New(t)
	source.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY, note TEXT, scan BLOB)", "INSERT INTO item VALUES (1, 'one', NULL), (2, 'two', NULL)")
	hq, east = testsite.Pair(t, source.URL, target.URL)
	return hq, east, source, target
}

func TestCorruptionNeverChangesTheTarget(t *testing.T) {
	t.Parallel()
	hq, east, source, target := pair(t)
	testsite.Send(hq, east)
	// Damage to the large value is found only after the rows of the first table are staged.
	source.Exec("UPDATE item SET note = 'new' WHERE id = 1", "DELETE FROM item WHERE id = 2",
		"CREATE TABLE scan (id INTEGER PRIMARY KEY, content BLOB)", "INSERT INTO scan VALUES (1, randomblob(140000))")
	path := hq.MustExport(site.ExportOptions{})[0]
	intact, random, copied := read(t, path), rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), filepath.Base(path))
	cases := 250
	if testkit.Soak {
		cases = 2000
	}
	target.Unchanged(func() {
		for i := range cases {
			file := slices.Clone(intact)
			// The header and the directory are small, and get a third of the damage each.
			at := []int{random.IntN(4000), len(file) - 1 - random.IntN(4000), random.IntN(len(file))}[random.IntN(3)]
			end := min(len(file), at+1+random.IntN(4096))
			switch i % 5 {
			case 0:
				file[at] ^= 1 << random.IntN(8)
			case 1:
				file = file[:at]
			case 2:
				file[at] ^= 0xff
				clear(file[at+1 : end])
			case 3:
				file = slices.Delete(file, at, end)
			case 4:
				file = slices.Insert(file, at, intact[at:end]...)
			}
			testkit.Must(t, os.WriteFile(copied, file, 0o600))
			if _, err := east.TryImport(copied); report.ClassOf(err) != report.Damaged {
				t.Fatalf("case %d, at byte %d: %v", i, at, err)
			}
		}
	})
	east.MustImport(path)
	target.Want("item", source.Rows("item")...)
}

func TestReceiptsDoNotPileUpInTheState(t *testing.T) {
	t.Parallel()
	hq, east, _, _ := pair(t)
	receipt := testsite.Send(hq, east).Receipt
	hq.MustImport(forge(t, receipt, east, hq, func(m *bundle.Manifest) {
		m.Answer.Lacks, m.Answer.Altered["invented"] = []string{"invented"}, []string{"c"}
	}))
	testkit.Must(t, filepath.WalkDir(hq.Dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(read(t, path), []byte(`"invented":`)) {
			t.Errorf("%s remembers a table that the feed never had", path)
		}
		return err
	}))
}

func TestTooManyRepairsBringTheWholeTable(t *testing.T) {
	t.Parallel()
	hq, east, _, target := pair(t)
	testsite.Send(hq, east)
	target.Exec("DELETE FROM item WHERE id = 1")
	var options site.ExportOptions
	options.Audit = true
	run, _ := east.TryImport(hq.MustExport(options)...) // the audit finds the difference
	hq.MustImport(forge(t, run.Files[len(run.Files)-1].Receipt, east, hq, func(m *bundle.Manifest) { m.Tables[0].Parts[0].Unpacked = 1 << 30 }))
	if counts := testsite.Send(hq, east).Tables[0]; counts.Inserted != 1 || counts.Unchanged != 1 {
		t.Errorf("got %+v", counts)
	}
}

func TestPlanningAtTheLimits(t *testing.T) {
	if !testkit.Soak {
		t.Skip("it needs SYNCH_SOAK=1")
	}
	for _, size := range []struct{ tables, columns int }{{10_000, 20}, {100, 1900}} {
		hq, east, _, _ := pair(t)
		path := forge(t, hq.MustExport(site.ExportOptions{})[0], hq, east, func(m *bundle.Manifest) {
			var columns []schema.Column
			for i := range size.columns {
				columns = append(columns, schema.Column{Name: fmt.Sprint("c", i), Type: schema.Int64})
			}
			for i := 1; i < size.tables; i++ {
				parent := schema.Name{Table: fmt.Sprint("t", i%(size.tables-1)+1)}
				// The last table is not whole, so the import ends when its plan is made.
				m.Tables = append(m.Tables, bundle.Table{Whole: i < size.tables-1, Table: schema.Table{Name: schema.Name{Table: fmt.Sprint("t", i)}, Columns: columns,
					Key: []string{"c0"}, ForeignKeys: []schema.ForeignKey{{Columns: []string{"c1"}, Parent: parent, ParentColumns: []string{"c0"}}}}})
			}
		})
		began := time.Now()
		_, err := east.TryImport(path)
		testsite.WantFault(t, err, report.New(report.OnlyChanges).Class(), report.OnlyChanges)
		if t.Logf("%+v took %v", size, time.Since(began)); time.Since(began) > time.Minute {
			t.Error("that is too long")
		}
	}
}

func TestNoTextActsOnTheTerminal(t *testing.T) {
	t.Parallel()
	const evil = "EVIL\x1b[2J\a\r\x7f\u009b\u202e\u2066"
	hq, east, source, _ := pair(t)
	source.Exec(fmt.Sprintf(`CREATE TABLE "../%s" ("%[1]s" TEXT PRIMARY KEY); INSERT INTO "../%[1]s" VALUES ('%[1]s')`, evil))
	// shows runs a command for people and for programs. Both must show the text, and harmlessly.
	shows := func(s *testsite.Site, args ...string) {
		t.Helper()
		for _, flag := range []string{"--json=false", "--json"} {
			var out, errOut bytes.Buffer
			c := s.Command(append([]string{flag}, args...)...)
			c.Stdout, c.Stderr = &out, &errOut
			_ = c.Run() // most are refusals
			all := out.String() + errOut.String()
			acts := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
			if !strings.Contains(all, "EVIL") || strings.ContainsFunc(all, acts) || !utf8.ValidString(all) || flag == "--json" && !json.Valid(out.Bytes()) {
				t.Errorf("synch %s %q: %q", flag, args, all)
			}
		}
	}
	shows(hq, "export", "--dry-run")
	path := hq.MustExport(site.ExportOptions{})[0]
	scripted := forge(t, path, hq, east, func(m *bundle.Manifest) {
		m.ID, m.Engine, m.Views = evil, evil, []schema.View{{Name: schema.Name{Table: evil}, SQL: evil}}
		m.Scripts = []schema.Script{{Name: "s", When: schema.After, Variants: []schema.Variant{{Version: "1", SQL: evil}, {Engine: evil, Version: "1", SQL: evil}}}}
	})
	shows(east, "inspect", scripted)
	shows(east, "import", "--allow-scripts", scripted)
	shows(east, "import", "--dry-run", path)
	labelled := forge(t, path, hq, east, func(m *bundle.Manifest) { m.Labels = []string{evil} })
	_, err := east.TryImport(labelled)
	testsite.WantFault(t, err, report.Damaged, report.DamagedFile)
	receipt := forge(t, east.MustImport(path)[0].Receipt, east, hq, func(m *bundle.Manifest) {
		m.Answer.Outcome, m.Answer.To, m.Answer.Position = report.Rejected, evil, bundle.Position{}
		m.Answer.Faults = report.Faults{{Code: evil, Table: evil}, report.New(report.DamagedFile, "detail", evil, "value", evil), {Code: report.Failed, Local: evil}}
	})
	shows(hq, "inspect", receipt)
	hq.MustImport(receipt)
	shows(hq, "status")
	shows(hq, "history")
	named := filepath.Join(t.TempDir(), evil+"\xff.zip.age")
	testkit.Must(t, os.WriteFile(named, []byte("age-encryption.org/"+evil), 0o600))
	for _, command := range []string{"import", "verify", "trust", "load"} {
		shows(east, command, named)
	}
	shows(east, evil)
}
