//go:build linux

package main

import (
	"os"
	"slices"
)

const (
	export       = "synch -C hq export"
	importAll    = "synch -C east import hq/outbox"
	exchange     = export + "\n" + importAll
	firstExport  = "rm -rf hq/state hq/outbox"
	zstdDump     = "`pg_dump -Fc -Z0 | zstd -3 -T2 | age`"
	zstdRestore  = "`age -d | zstd -d | pg_restore`"
	mariaSites   = "once maria make_maria_payments; maria_fresh target; sites $(my payments) $(my target)\n"
	loadJSON     = "synch -C east load --into payment payments.jsonl"
	replacePeer  = "a Go program that writes 100-row `REPLACE INTO`"
	mariaDiffers = "maria target -e 'UPDATE payment SET amount = amount + 1 WHERE id % 100 = 7'"
	emptyTarget  = "fresh target"
)

func pgSites(source, settings string) string {
	return "\nfresh target; sites $(pg " + source + ") $(pg target) '" + settings + "'\n"
}

func onePercent(name, settings string, target float64) race {
	return race{
		name:   name,
		setup:  "payments; fresh changing payments" + pgSites("changing", settings) + exchange + "; sql target 'VACUUM ANALYZE'",
		synch:  contender{prepare: "rm -r hq/outbox; change_one_percent changing", run: exchange},
		peers:  []contender{{"the zstd dump and its restore", "fresh other", "zstd_dump changing; zstd_restore other", target}},
		verify: "same changing target payment",
		sizes:  "newest_bundle; stat -c %s dump.zst.age; echo the zstd dump",
	}
}

// alone times an export and an import for which there is no peer.
func alone(name, setup, source, table string) []race {
	return []race{
		{name: name + ", export", setup: setup + pgSites(source, ""), synch: contender{prepare: firstExport, run: export}},
		{name: name + ", import", setup: setup + pgSites(source, "") + export, synch: contender{prepare: emptyTarget, run: importAll},
			verify: "same " + source + " target " + table},
	}
}

// sampleRaces times small work, on the Chinook database, if its script is at hand.
func sampleRaces() []race {
	if os.Getenv("SYNCH_TEST_SAMPLES") == "" {
		return nil
	}
	return alone("Chinook", `fresh chinook; sed '1,/^\\c /d' "$SYNCH_TEST_SAMPLES/chinook/Chinook_PostgreSql.sql" | psql -qX -v ON_ERROR_STOP=1 "$(pg chinook)"`, "chinook", "track")
}

var races = slices.Concat([]race{
	{
		name:  "PostgreSQL full export",
		setup: "payments" + pgSites("payments", ""),
		synch: contender{prepare: firstExport, run: export},
		peers: []contender{
			{"`pg_dump -Fc | age`", "rm -f dump.age", "pg_dump -Fc $(pg payments) | seal dump.age", 4},
			{zstdDump, "rm -f dump.zst.age", "zstd_dump payments", 1.1},
		},
		verify: importAll + "; same payments target payment",
		sizes:  "newest_bundle; stat -c %s dump.age; echo '`pg_dump -Fc`'",
	},
	{
		name:   "PostgreSQL import, table not there yet",
		setup:  "payments" + pgSites("payments", "") + export + "; zstd_dump payments",
		synch:  contender{prepare: emptyTarget, run: importAll},
		peers:  []contender{{zstdRestore, emptyTarget, "zstd_restore target", 1.3}},
		verify: "same payments target payment",
	},
	{
		name: "PostgreSQL full bundle into a table where 1% differs",
		setup: "payments; fresh changing payments; change_one_percent changing" + pgSites("changing", "") + export +
			"; sql changing 'COPY payment TO STDOUT' | zstd -q | seal rows.zst.age",
		synch: contender{prepare: "fresh target payments", run: importAll},
		peers: []contender{
			{"text COPY, `INSERT … ON CONFLICT DO UPDATE`", "fresh target payments", "upsert target", 4},
			{"that, with `WHERE … IS DISTINCT FROM`", "fresh target payments", "upsert target 'WHERE p IS DISTINCT FROM excluded'", 1.5},
		},
		verify: "same changing target payment",
	},
	onePercent("PostgreSQL 1% changed, export + import", "", 3),
	onePercent("PostgreSQL 1% changed, with `timestamp`", `[feeds.all.table.payment]\ntimestamp = "updated_at"`, 5),
	{
		name:  "attachments export",
		setup: "once attachments make_attachments" + pgSites("attachments", ""),
		synch: contender{prepare: firstExport, run: export},
		peers: []contender{{zstdDump, "rm -f dump.zst.age", "zstd_dump attachments", 3}},
	},
	{
		name:   "attachments import",
		setup:  "once attachments make_attachments" + pgSites("attachments", "") + export + "; zstd_dump attachments",
		synch:  contender{prepare: emptyTarget, run: importAll},
		peers:  []contender{{zstdRestore, emptyTarget, "zstd_restore target", 1}},
		verify: "same attachments target attachment",
	},
	{
		name:  "MariaDB full export",
		setup: mariaSites,
		synch: contender{prepare: firstExport, run: export},
		peers: []contender{
			{"`mydumper -t 2 -r 500000 -c`", "rm -rf mydumper", "my_dumper", 2},
			{"`mariadb-dump | zstd | age`", "rm -f maria.zst.age", "maria_dump", 1},
		},
	},
	{
		name:  "MariaDB import, table not there yet",
		setup: mariaSites + export + "; maria_dump; rm -rf mydumper; my_dumper",
		synch: contender{prepare: "maria_fresh target", run: importAll},
		peers: []contender{
			{"restoring `mariadb-dump`", "maria_fresh target", "unseal maria.zst.age | zstd -dq | maria target", 2},
			{"`myloader -t 2`", "maria_fresh target", `myloader "${maria_login[@]}" -p "$MYSQL_PWD" -B target -d mydumper -t 2`, 1.1},
		},
		verify: "maria_same payments target",
	},
	{
		name:  "MariaDB → PostgreSQL, export + import",
		setup: "once maria make_maria_payments; sites $(my payments) $(pg target)",
		synch: contender{prepare: firstExport + "; " + emptyTarget, run: exchange},
		peers: []contender{{"pgloader, over a live connection", emptyTarget,
			`pgloader -q -D "$PWD/pgloader" $(my payments) $(pg target); [[ $(sql target 'SELECT count(*) FROM payments.payment') == 2000000 ]]`, 2.2}},
		verify: `total='SELECT concat(count(*), sum(amount), count(memo), max(updated_at)) FROM payment'
			[[ $(maria payments -e "$total") == "$(sql target "$total")"* ]]`,
	},
	{
		name:  "SQLite export + import",
		setup: `once sqlite make_sqlite_payments; sites "sqlite:$PWD/payments.db" "sqlite:$PWD/target.db"`,
		synch: contender{prepare: firstExport + "; rm -f target.db", run: exchange},
		peers: []contender{{"`sqlite3 .dump | zstd | age` and back", "rm -f target.db",
			"sqlite3 payments.db .dump | zstd -q -3 -T2 | seal lite.zst.age; unseal lite.zst.age | zstd -dq | sqlite3 target.db", 1.5}},
		verify: `[[ $(sqlite3 payments.db '.sha3sum payment') == $(sqlite3 target.db '.sha3sum payment') ]]`,
	},
	{
		name:   "CSV into an empty PostgreSQL table",
		setup:  "once files make_files" + pgSites("payments", ""),
		synch:  contender{prepare: "empty_payments", run: "synch -C east load --into payment payments.csv"},
		peers:  []contender{{"psql's `\\copy`", "empty_payments", `sql target "\copy payment FROM payments.csv (FORMAT csv, HEADER)"`, 0.77}},
		verify: "same payments target payment",
	},
	{
		name:   "JSON into an empty MariaDB table",
		setup:  "once files make_files; " + mariaSites,
		synch:  contender{prepare: "maria_empty_payments", run: loadJSON},
		peers:  []contender{{replacePeer, "maria_empty_payments", "replace_into", 3}},
		verify: "maria_same payments target",
	},
	{
		name:   "JSON into a MariaDB table where 1% differs",
		setup:  "once files make_files; " + mariaSites + "maria_empty_payments; " + loadJSON,
		synch:  contender{prepare: mariaDiffers, run: loadJSON},
		peers:  []contender{{replacePeer, mariaDiffers, "replace_into", 3}},
		verify: "maria_same payments target",
	},
	{
		name: "1,000 small tables, one row changed, export + import",
		setup: `fresh many; sql many "DO \$\$ BEGIN FOR i IN 1..1000 LOOP
			EXECUTE format('CREATE TABLE t%s (id int PRIMARY KEY, note text); INSERT INTO t%1\$s SELECT g, md5(g::text) FROM generate_series(1, 50) g', i);
			END LOOP; END \$\$"` + pgSites("many", "") + exchange,
		synch:  contender{prepare: "rm -r hq/outbox; sql many 'UPDATE t500 SET note = random() WHERE id = 7'", run: exchange},
		verify: "same many target t500",
	},
},
	hubRaces,
	alone("one 500 MB LOB", `once lob eval 'fresh lob; sql lob "CREATE TABLE doc (id int PRIMARY KEY, body bytea);
		ALTER TABLE doc ALTER body SET STORAGE EXTERNAL; INSERT INTO doc SELECT 1, string_agg(sha512(g::text::bytea), null) FROM generate_series(1, 7812500) g"'`,
		"lob", "\"(SELECT md5(body) FROM doc)\""),
	alone("20 million rows", "once huge make_payments huge 20000000", "huge", "payment"),
	[]race{{
		name:   "20 million rows, 1% changed, export + import",
		setup:  "once huge make_payments huge 20000000" + pgSites("huge", "") + exchange,
		synch:  contender{prepare: "rm -r hq/outbox; change_one_percent huge", run: exchange},
		verify: "same huge target payment",
	}},
)
