# For the tables of shapes.sql, on any engine: postgres, mariadb or sqlite.

# address ENGINE DATABASE
address() { case $1 in postgres) pg "$2" ;; mariadb) my "$2" ;; sqlite) echo "sqlite:$PWD/$2.db" ;; esac }
empty() { case $1 in postgres) fresh "$2" ;; mariadb) maria_fresh "$2" ;; sqlite) rm -f "$2.db" ;; esac }
ask() { case $1 in postgres) sql "$2" "$3" ;; mariadb) maria "$2" -e "$3" ;; sqlite) sqlite3 "$2.db" "$3" ;; esac }

make_shape() { fresh "$1" && psql -qX -v ON_ERROR_STOP=1 -v "shape=$1" -f shapes.sql "$(pg "$1")" >/dev/null; }

# shaped ENGINE SHAPE [SETTINGS] fills the engine's database source by way of Synch, and makes sites between that and target.
shaped() {
	once "$2" make_shape "$2"
	empty "$1" source
	sites "$(pg "$2")" "$(address "$1" source)"
	synch -C hq export >/dev/null
	synch -C east import hq/outbox >/dev/null
	[[ $1 != postgres ]] || sql source 'VACUUM ANALYZE'
	empty "$1" target
	sites "$(address "$1" source)" "$(address "$1" target)" "${3:-}"
	echo "$1$2" >shape
}

alike() {
	local digest="SELECT count(*), sum(n), sum(length(note)) FROM item"
	[[ $(ask "$1" source "$digest") == "$(ask "$1" target "$digest")" ]]
}

# dump_and_restore ENGINE
dump_and_restore() {
	case $1 in
	postgres) zstd_dump source && zstd_restore other ;;
	mariadb) mariadb-dump --no-defaults --single-transaction "${maria_login[@]}" source | zstd -q -3 -T2 | seal shape.age && unseal shape.age | zstd -dq | maria other ;;
	sqlite) sqlite3 source.db .dump | zstd -q -3 -T2 | seal shape.age && unseal shape.age | zstd -dq | sqlite3 other.db ;;
	esac
}

# serve SITE starts its server, and leaves the address and a token in files.
serve() {
	synch -C "$1" --json token bench --role operator | sed -n 's/.*"token": "\(.*\)".*/\1/p' >"$1.token"
	synch -C "$1" serve --listen 127.0.0.1:0 >"$1.out" 2>/dev/null &
	echo $! >"$1.pid"
	until grep -qo 'at http.*' "$1.out"; do sleep 0.05; done
}
rest() { curl -fsS -H "Authorization: Bearer $(<"$1.token")" "${@:3}" "$(sed -n 's/.* at \(http.*\)/\1/p' "$1.out")api/v1/$2"; }
rest_job() { rest "$1" "jobs/$(rest "$1" jobs -d "$2" | sed 's/^{"id":\([0-9]*\).*/\1/')?wait=60" | grep '"status":"succeeded"'; }
rest_exchange() {
	local name
	name=$(rest_job hq '{"command": "export", "full": true}' | sed 's/.*"path":"[^"]*\/\([^"/]*\)".*/\1/')
	rest hq "files/$name" -o carried.age
	rest east "uploads/bench/$name" -T carried.age
	rest_job east '{"command": "import", "upload": "bench"}'
}
