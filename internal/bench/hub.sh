
# make_coded gives each payment one of the codes 0000 to 2999. Their first two, three or four digits name 30, 300 or 3,000 peers.
make_coded() {
	payments
	fresh coded payments
	sql coded "DROP INDEX payment_account_id_idx; ALTER TABLE payment ALTER site_code TYPE varchar(6) USING lpad((account_id % 3000)::text, 4, '0')"
	sql coded "VACUUM ANALYZE payment"
}

peer_names() { seq -f "p%0${#1}g" 0 $(($1 - 1)); }

# make_peers COUNT
make_peers() {
	mkdir -p "cards$1"
	peer_names "$1" | xargs -P 4 -I{} synch -C peers/{} init --site {} --db "sqlite:$PWD/peers/{}/site.db" >/dev/null
	peer_names "$1" | sed 's|.*|peers/&/&.card|' | xargs cp -t "cards$1"
}

# hub FOLDER DATABASE COUNT makes a site anew that trusts so many peers.
hub() {
	once "peers$3" make_peers "$3"
	rm -rf "$1"
	{ synch -C "$1" init --site hub --db "$(pg "$2")" && synch -C "$1" trust "cards$3"; } >/dev/null
	printf '[groups]\nall = ["p*"]\n' >>"$1/synch.toml"
}

# fan_out COUNT makes the site hub, which routes the payments, and hq, which sends them all to east.
fan_out() {
	once coded make_coded
	sites "$(pg coded)" "$(pg target)"
	hub hub coded "$1"
	{
		printf '[feeds.all]\nto = ["all"]\ntables = ["*"]\ntable.payment.route = "site_code"\n[peers]\n'
		peer_names "$1" | sed -E 's/p(.*)/&.codes = ["\1*"]/'
	} >>hub/synch.toml
}

# has_its_share PEER imports the peer's bundles into an empty database, and compares.
has_its_share() {
	local digest='SELECT count(*), sum(hashtextextended(t::text, 0)) FROM payment t'
	fresh target
	rm -rf receiver && cp -r "peers/$1" receiver && rm -rf receiver/state receiver/peers/*
	printf 'site = "%s"\ndatabase = "%s"\n[accept.hub]\ntables = ["*"]\n' "$1" "$(pg target)" >receiver/synch.toml
	synch -C receiver trust hub/hub.card
	synch -C receiver import hub/outbox/*"$1"[!0-9]*.zip.age
	[[ $(sql target "$digest") == "$(sql coded "$digest WHERE site_code LIKE '${1#p}%'")" ]]
}

# make_reports has 300 peers send 1,000 rows each into the folder first, and change 100 of them for the folder later.
make_reports() {
	hub gatherer target 300
	printf '[accept.all]\ntables = ["report"]\nsite_column = "site"\n' >>gatherer/synch.toml
	peer_names 300 | xargs -P 4 -n 1 bash -ec '
		synch -C peers/$0 trust gatherer/hub.card
		printf "[feeds.up]\nto = [\"hub\"]\ntables = [\"*\"]\n" >>peers/$0/synch.toml
		sqlite3 peers/$0/site.db "CREATE TABLE report (id integer PRIMARY KEY, total integer, note text);
			INSERT INTO report SELECT value, value, hex(randomblob(16)) FROM generate_series(1, 1000)"
		synch -C peers/$0 export --out "$PWD/first"
		sqlite3 peers/$0/site.db "UPDATE report SET total = total + 1 WHERE id % 10 = 0"
		synch -C peers/$0 export --out "$PWD/later"' >/dev/null
}
no_reports() { fresh target && rm -rf gatherer/state gatherer/outbox; }
reports_total() { [[ $(sql target 'SELECT count(*), count(DISTINCT site), sum(total) FROM report') == "300000|300|$1" ]]; }
