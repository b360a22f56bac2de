package hierarchy

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// contents is all that a site can learn from a file.
type contents struct {
	// text has every entry as it is, the manifest and the large values among them, and then every row of the parts.
	text string
	rows []partRow
}

type partRow struct {
	table  string
	values []string
}

func (n *node) read(path ...string) []byte {
	content, err := os.ReadFile(filepath.Join(path...))
	testkit.Must(n.t, err)
	return content
}

func (n *node) open(path string) (c contents) {
	file, identity := n.read(path), n.read(n.Dir, "keys", "identity.txt")
	identities, err := age.ParseIdentities(bytes.NewReader(identity))
	testkit.Must(n.t, err)
	plain, size, err := age.DecryptReaderAt(bytes.NewReader(file), int64(len(file)), identities...)
	testkit.Must(n.t, err)
	var text strings.Builder
	_, err = io.Copy(&text, io.NewSectionReader(plain, 0, size))
	testkit.Must(n.t, err)
	archive, err := zip.NewReader(plain, size)
	testkit.Must(n.t, err)

	keys, err := bundle.ParseKeys(identity, n.read(n.Dir, "keys", "signing.key"))
	testkit.Must(n.t, err)
	signer := &bundle.Card{Site: strings.Split(filepath.Base(path), ".")[0]}
	r, err := bundle.Open(bytes.NewReader(file), int64(len(file)), keys, func(ed25519.PublicKey) []*bundle.Card { return []*bundle.Card{signer, {Site: "hq"}} })
	testkit.Must(n.t, err)
	undecoded := 0
	for _, entry := range archive.File {
		if strings.HasSuffix(entry.Name, ".parquet") {
			undecoded++
		}
	}
	for _, table := range r.Manifest.Tables {
		for _, part := range table.Parts {
			one := table
			one.Parts, undecoded = []bundle.Part{part}, undecoded-1
			testkit.Must(n.t, schema.Each(r.Batches(&one, part.Role), func(b *schema.Batch) error {
				for i := range b.Len() {
					row := partRow{table: table.Name.Table}
					for _, column := range b.Columns {
						if value := column.Value(i); value.Mark != schema.Null && value.Mark != schema.Large {
							row.values = append(row.values, string(column.Type.Format(nil, value)))
						}
					}
					c.rows = append(c.rows, row)
					fmt.Fprintln(&text, row.values)
				}
				return nil
			}))
		}
	}
	testkit.Equal(n.t, "parts that were not decoded", undecoded, 0)
	c.text = text.String()
	return c
}

// TestNoFileHasAnythingOfAnotherSite gives each site a name, a code, keys, texts and a large value that all bear its mark.
func TestNoFileHasAnythingOfAnotherSite(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		// From nine peers on, parts take another way to the files.
		counts := []int{2}
		if e == testdb.Postgres {
			counts = append(counts, 12)
		}
		for _, count := range counts {
			t.Run(fmt.Sprint(count), func(t *testing.T) { searchFiles(newNode(t, e, "hq"), count) })
		}
	})
}

func searchFiles(hq *node, count int) {
	hq.Configure(invoiceFeed + "skip = ['report']\n[groups]\nprovinces = ['mark*']\n[accept.provinces]\ntables = ['report']\nsite_column = 'site'")
	hq.exec(invoiceTables)
	var sites []*node
	number := func(i int) int { return 1_987_654_300 + i }
	for i := range count {
		p := hq.below(testdb.SQLite, fmt.Sprintf("mark%02dx", i), testsite.Accept+"[feeds.up]\nto = ['hq']\ntables = ['report']")
		hq.exec(fmt.Sprintf(`INSERT INTO product (id, name) VALUES (%d, '%s product'); INSERT INTO invoice (id, code, note) VALUES (%[1]d, '%[2]s', '%[2]s note');
INSERT INTO line (id, invoice_id, product_id) VALUES (%[1]d, %[1]d, %[1]d)`, number(i), p.name))
		place := "?"
		if hq.db.Engine == testdb.Postgres {
			place = "$1"
		}
		_, err := hq.db.SQL.Exec(fmt.Sprint("UPDATE line SET scan = ", place, " WHERE id = ", number(i)), bytes.Repeat([]byte(p.name+" scan "), 6000+i%2*100_000))
		testkit.Must(hq.t, err)
		p.exec("CREATE TABLE report (id integer PRIMARY KEY, note varchar(40))", fmt.Sprintf("INSERT INTO report VALUES (17, '%s report'), (%d, '')", p.name, number(i)))
		sites = append(sites, p)
	}
	search := func(i int, path string) string {
		text := sites[i].open(path).text
		for j, other := range sites {
			if j != i && (strings.Contains(text, other.name) || strings.Contains(text, fmt.Sprint(number(j)))) {
				hq.t.Fatalf("%s has something of %s", filepath.Base(path), other.name)
			}
		}
		return text
	}
	// down returns what each site could read, which shows that the search sees what is there.
	down := func(options exportOptions) []string {
		options.PerPeer = true
		files, texts := hq.export(options), make([]string, count)
		for i, p := range sites {
			for _, file := range files {
				if file.Receiver == p.name && file.Path != "" {
					testkit.Equal(hq.t, "the folder", filepath.Base(filepath.Dir(file.Path)), p.name)
					texts[i] += search(i, file.Path)
				}
			}
			p.take(files)
		}
		return texts
	}
	for i, text := range down(exportOptions{Audit: true}) {
		name := sites[i].name
		testkit.Says(hq.t, text, name+" product", name+" note", name+" scan", fmt.Sprint(number(i)))
		sites[i].db.WantQuery("SELECT length(scan) FROM line", fmt.Sprint(len(name+" scan ")*(6000+i%2*100_000)))
	}
	hq.exec("UPDATE invoice SET note = NULL", "UPDATE line SET product_id = NULL")
	for i, text := range down(exportOptions{}) {
		testkit.Says(hq.t, text, sites[i].name+" scan")
		sites[i].db.WantQuery("SELECT count(*) FROM product", "0")
	}
	hq.exec("DELETE FROM line", "DELETE FROM invoice")
	for i, text := range down(exportOptions{Full: true}) {
		testkit.Says(hq.t, text, fmt.Sprint(number(i)))
		sites[i].db.WantQuery("SELECT count(*) FROM invoice", "0")
	}

	for i, p := range sites {
		search(i, p.send(hq).Receipt)
	}
	// An audit's receipt and a refusal have the most to say.
	p := sites[0]
	hq.exec("UPDATE report SET note = site WHERE id <> 17", "CREATE UNIQUE INDEX one_note ON report (note, site)",
		fmt.Sprintf("INSERT INTO report (id, note, site) VALUES (%d, '%s', '%s')", number(1), sites[1].name, p.name))
	run, _ := hq.tryImport(importOptions{}, paths(p.export(exportOptions{Audit: true}))...)
	testkit.Equal(hq.t, "the audit", run.Files[0].Outcome, report.Differs)
	testkit.Says(hq.t, search(0, run.Files[0].Receipt), fmt.Sprint(number(0)))
	hq.exec("DELETE FROM report WHERE id = 17")
	p.exec("UPDATE report SET note = 'same'")
	testkit.Says(hq.t, search(0, hq.refuses(p.export(exportOptions{}), report.Refused, report.NotUnique).Receipt), "same")
}
