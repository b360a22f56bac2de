package exact

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestFilterWithACharacterThatTheColumnLacksNamesTheSetting(t *testing.T) {
	t.Parallel()
	p := newPair(t, testdb.MariaDB, testdb.SQLite)
	p.source.Exec("CREATE TABLE person (id int PRIMARY KEY, name varchar(9)) CHARSET gbk", "INSERT INTO person VALUES (1, x'FE9F'), (2, 'a')")
	for _, filter := range []string{"name <> '䶮'", "name BETWEEN 'a' AND '䶮'", "name NOT IN ('b', 'c', '䶮')"} {
		p.hq.Configure(testsite.Feed + `table.person.where = "` + filter + `"`)
		_, err := p.hq.Export(t.Context(), site.ExportOptions{})
		testsite.WantFault(t, err, report.Usage, report.BadSetting, "table.person.where")
	}
	p.hq.Configure(testsite.Feed + `table.person.where = "name <> _gbk x'FE9F'"`)
	p.east.MustImport(p.hq.MustExport(site.ExportOptions{})...)
	p.target.Want("person", "2|a")
}
