package postgresql

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/report"
)

func TestMoneyKeepsItsAmountAcrossLocales(t *testing.T) {
	t.Parallel()
	server := startPostgres(t, "postgres", "ja_JP", "de_DE")
	newDatabase := func(t *testing.T, locale string) *testdb.DB {
		db := testdb.NewPostgres(t, server)
		setDefaults(t, db, "lc_monetary = '"+locale+"'")
		reconnect(db)
		return db
	}
	const (
		yen, euro   = "ja_JP.UTF-8", "de_DE.UTF-8"
		createTable = `CREATE TABLE item (id int PRIMARY KEY, price money);
INSERT INTO item VALUES (1, 1234::numeric::money), (2, (-5)::numeric::money), (3, NULL)`
		readAmounts = "SELECT id, price::numeric(30,2)::text FROM item"
	)
	for _, locales := range [][2]string{{yen, "C"}, {euro, euro}, {"C", yen}} {
		t.Run(locales[0]+" to "+locales[1], func(t *testing.T) {
			f := newFixture(t, newDatabase(t, locales[0]), newDatabase(t, locales[1]))
			f.sendChanges(createTable)
			f.target.WantQuery(readAmounts, "1|1234.00", "2|-5.00", "3|NULL")
			f.requireAudit(report.Matches)
		})
	}
	t.Run("to MariaDB", func(t *testing.T) {
		f := newFixture(t, newDatabase(t, yen), testdb.MariaDB.New(t))
		f.hq.Configure(buildFeed("item", "where = 'price::numeric > 1000'"))
		f.sendChanges(createTable)
		f.target.Want("item", "1|1234")
	})
	t.Run("cents are not rounded", func(t *testing.T) {
		f := newFixture(t, newDatabase(t, euro), newDatabase(t, yen))
		path := f.exportChanges(createTable, "UPDATE item SET price = 12.34::money WHERE id = 1")
		f.requireImportRefused(path, "value.round", "item.price", "id=1", "12.34")
		f.target.Exec("CREATE TABLE item (id int PRIMARY KEY, price numeric(19,2))")
		f.east.MustImport(path)
		f.requireEqualRows(readAmounts)
	})
	t.Run("an array needs the same format", func(t *testing.T) {
		f := newFixture(t, newDatabase(t, yen), newDatabase(t, "C"))
		path := f.exportChanges("CREATE TABLE item (id int PRIMARY KEY, prices money[]); INSERT INTO item VALUES (1, '{1234}')")
		f.requireImportRefused(path, report.RowRejected, "item.prices", "id=1")
		setDefaults(t, f.target, "lc_monetary = '"+yen+"'")
		f.east.MustImport(path)
		f.requireEqualRows("SELECT prices::numeric[]::text FROM item")
	})
}
