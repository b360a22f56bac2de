package postgresql

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/report"
)

func TestUntranslatableTextNamesColumnAndRow(t *testing.T) {
	t.Parallel()
	// In EUC_JP, ADF0 and A2E2 are both U+2252.
	for encoding, bytes := range map[string]string{"SQL_ASCII": "636166e9", "WIN1252": "81", "EUC_JP": "adf0"} {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testdb.NewPostgres(t, testdb.PostgresOptions{Encoding: encoding}), testdb.Postgres.New(t))
			badText := `convert_from('\x` + bytes + `', '` + encoding + `')`
			f.source.Exec("CREATE TABLE shop (id int, city text, note text, name text, PRIMARY KEY (id, city))",
				"INSERT INTO shop VALUES (1, 'a', NULL, '§'), (2, '§', 'b', "+badText+")")
			f.requireExportRefused(report.Untranslatable, "shop.name", "id=2, city='§'", encoding)
			f.sendChanges("UPDATE shop SET name = 'cafe' WHERE id = 2")
			f.target.Want("shop", f.source.Rows("shop")...)

			f.source.Exec("INSERT INTO shop VALUES (3, " + badText + ")")
			f.requireExportRefused(report.Untranslatable, "shop.city", "id=3")
		})
	}
}

func TestReceiverEncodingReplacesNoCharacter(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.Postgres.New(t), testdb.NewPostgres(t, testdb.PostgresOptions{Encoding: "EUC_JP"}))
	path := f.exportChanges("CREATE TABLE shop (id int PRIMARY KEY, name text); INSERT INTO shop VALUES (1, '店'), (2, 'a¦b')")
	f.requireImportRefused(path, "value.charset", "shop.name", "id=2")
}
