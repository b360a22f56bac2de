# What the benchmarks' scripts share. They run in one scratch folder.
set -euo pipefail

pg() { echo "${SYNCH_TEST_POSTGRES/\/postgres\?/\/$1?}"; }
sql() { psql -qAtX -v ON_ERROR_STOP=1 "$(pg "$1")" -c "$2"; }

# fresh DATABASE [TEMPLATE]
fresh() {
	sql postgres "DROP DATABASE IF EXISTS $1" 2>/dev/null
	sql postgres "CREATE DATABASE $1 TEMPLATE ${2:-template1} STRATEGY FILE_COPY"
}

# No run pays for the writes of the one before it.
settle() { sql postgres CHECKPOINT && sync; }

# once NAME COMMAND…
once() { [[ -e $1.done ]] || { "${@:2}" && touch "$1.done"; }; }

# make_payments DATABASE ROWS
make_payments() { fresh "$1" && psql -qX -v ON_ERROR_STOP=1 -v "rows=$2" -f payments.sql "$(pg "$1")" >/dev/null; }
payments() { once payments make_payments payments 2000000; }

make_attachments() {
	fresh attachments
	sql attachments "CREATE EXTENSION pgcrypto; CREATE TABLE attachment (id bigint PRIMARY KEY, name text NOT NULL, content bytea NOT NULL);
		INSERT INTO attachment SELECT g, 'scan-' || g || '.pdf', (SELECT string_agg(gen_random_bytes(1024), '') FROM generate_series(1, 256) WHERE g = g)
		FROM generate_series(1, 2000) g; DROP EXTENSION pgcrypto"
}

# sites SOURCE_URL TARGET_URL [SETTINGS] makes hq and east anew.
sites() {
	rm -rf hq east
	{
		synch -C hq init --site hq --db "$1"
		synch -C east init --site east --db "$2"
		synch -C hq trust east/east.card
		synch -C east trust hq/hq.card
	} >/dev/null
	printf '[feeds.all]\nto = ["east"]\ntables = ["*"]\n%b\n' "${3:-}" >>hq/synch.toml
	printf '[accept.hq]\ntables = ["*"]\n' >>east/synch.toml
}

# The peers encrypt to, and decrypt with, the same kind of key as Synch.
seal() { age -e -i east/keys/identity.txt -o "$1"; }
unseal() { age -d -i east/keys/identity.txt "$1"; }
zstd_dump() { pg_dump -Fc -Z0 "$(pg "$1")" | zstd -q -3 -T2 | seal dump.zst.age; }
zstd_restore() { unseal dump.zst.age | zstd -dq | pg_restore -d "$(pg "$1")"; }

change_one_percent() {
	sql "$1" "UPDATE payment SET amount = amount + 1, updated_at = now() WHERE id % 100 = $((RANDOM % 100))"
	sql "$1" "VACUUM ANALYZE payment"
}

# upsert DATABASE [CONDITION]
upsert() {
	local columns=(site_code account_id voucher_no payee amount rate approved booked_on memo updated_at) list new
	list=$(IFS=,; echo "${columns[*]}")
	new=$(IFS=,; echo "${columns[*]/#/excluded.}")
	unseal rows.zst.age | zstd -dq | psql -qX1 -v ON_ERROR_STOP=1 "$(pg "$1")" -c "CREATE TEMP TABLE s (LIKE payment)" -c "COPY s FROM STDIN" \
		-c "INSERT INTO payment AS p SELECT * FROM s ON CONFLICT (id) DO UPDATE SET ($list) = ($new) ${2:-}"
}

# same DATABASE DATABASE TABLE
same() {
	local digest="SELECT count(*), sum(hashtextextended(t::text, 0)) FROM $3 t"
	[[ $(sql "$1" "$digest") == "$(sql "$2" "$digest")" ]]
}

newest_bundle() { stat -c %s "$(find hq/outbox -name '*.zip.age' | sort | tail -1)"; }

[[ $SYNCH_TEST_MARIADB =~ ^mysql://([^:]+):([^@]+)@([^:]+):([0-9]+)/ ]]
export MYSQL_PWD=${BASH_REMATCH[2]}
maria_login=(-u "${BASH_REMATCH[1]}" -h "${BASH_REMATCH[3]}" -P "${BASH_REMATCH[4]}")
my() { echo "${SYNCH_TEST_MARIADB%/*}/$1"; }
maria() { mariadb --no-defaults --local-infile --default-character-set=utf8mb4 -NB "${maria_login[@]}" "$@"; }
maria_fresh() { maria -e "DROP DATABASE IF EXISTS $1; CREATE DATABASE $1"; }
maria_dump() { mariadb-dump --no-defaults --single-transaction "${maria_login[@]}" payments | zstd -q -3 -T2 | seal maria.zst.age; }
my_dumper() { mydumper "${maria_login[@]}" -p "$MYSQL_PWD" -B payments -o mydumper -t 2 -r 500000 -c; }
maria_same() { [[ $(maria -e "CHECKSUM TABLE $1.payment, $2.payment" | cut -f2 | uniq | wc -l) == 1 ]]; }

flat_payments() {
	sql payments "COPY (SELECT id, site_code, account_id, voucher_no, payee, amount, rate, approved::int, booked_on, memo, updated_at FROM payment) TO STDOUT $1"
}
payment_columns="site_code varchar(6) NOT NULL, account_id int NOT NULL, voucher_no varchar(24) NOT NULL, payee varchar(80),
	amount numeric(18,2) NOT NULL, rate double, approved boolean NOT NULL, booked_on date NOT NULL, memo text, updated_at datetime(6) NOT NULL"

make_maria_payments() {
	payments
	maria_fresh payments
	flat_payments '' | maria payments -e "CREATE TABLE payment (id bigint PRIMARY KEY, $payment_columns);
		LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE payment CHARACTER SET utf8mb4; CREATE INDEX payment_account ON payment (account_id); ANALYZE TABLE payment" >/dev/null
}

make_sqlite_payments() {
	payments
	flat_payments '(FORMAT csv)' | sqlite3 payments.db "CREATE TABLE payment (id integer PRIMARY KEY, $payment_columns)" '.import --csv /dev/stdin payment' \
		"UPDATE payment SET memo = NULL WHERE memo = ''; CREATE INDEX payment_account ON payment (account_id); VACUUM"
}

make_files() {
	payments
	sql payments "COPY (SELECT * FROM payment ORDER BY id) TO STDOUT (FORMAT csv, HEADER)" >payments.csv
	psql -qAtX -v FETCH_COUNT=10000 "$(pg payments)" -c "SELECT row_to_json(p) FROM payment p ORDER BY id" >payments.jsonl
}
empty_payments() { fresh target && pg_dump -s "$(pg payments)" | psql -qX "$(pg target)" >/dev/null; }
maria_empty_payments() { maria_fresh target && maria target -e "CREATE TABLE payment (id bigint PRIMARY KEY, $payment_columns, INDEX payment_account (account_id))"; }
replace_into() { "$BENCH" -replace "${maria_login[1]}:$MYSQL_PWD@tcp(${maria_login[3]}:${maria_login[5]})/target" payments.jsonl; }
