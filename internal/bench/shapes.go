//go:build linux

package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/synch4go/synch/site"
)

// shapeRaces times tables unlike payments, on each engine: sent whole, beside that engine's dump, and then by their changes.
func shapeRaces() (races []race) {
	for _, engine := range []string{"postgres", "mariadb", "sqlite"} {
		on := func(script string) string { return strings.ReplaceAll(script, "ENGINE", engine) }
		first := contender{prepare: on(firstExport + "; empty ENGINE target"), run: exchange}
		add := func(name, setup string, synch contender, peers ...contender) {
			races = append(races, race{name: fmt.Sprintf("shape %s, %s", name, engine), setup: on(setup), synch: synch, peers: peers, verify: on("alike ENGINE")})
		}
		for _, shape := range strings.Fields("text_key uuid_key composite_key wide json long_text deep") {
			add(shape, "shaped ENGINE "+shape, first, contender{"dump and restore", on("empty ENGINE other"), on("dump_and_restore ENGINE"), 1})
			add(shape+", 1% changed", "[[ -e hq/state && $(<shape) == ENGINE"+shape+" ]] || { shaped ENGINE "+shape+";"+exchange+"; }",
				contender{prepare: on(`rm -r hq/outbox; ask ENGINE source "UPDATE item SET note = '$RANDOM' WHERE n % 100 = 7"`), run: exchange})
		}
		const textKey = "shaped ENGINE text_key"
		add("text_key, half deleted", "", contender{prepare: on(textKey + ";" + exchange + "; rm -r hq/outbox; ask ENGINE source 'DELETE FROM item WHERE n % 2 = 0'"), run: exchange})
		add("text_key, row rules", textKey+` '[feeds.all.table.item]\nmask.note = { first = 2 }\ncompute.tax = "round(n * 0.17, 2)"\nvalidate = ["n > 0"]'`, first)
		add("text_key, audit", textKey+";"+exchange, contender{prepare: "rm -r hq/outbox", run: export + " --audit\n" + importAll})
		add("text_key, parity", textKey, contender{prepare: first.prepare, run: export + " --parity 10%\n" + importAll})
		add("text_key, Go API", textKey, contender{prepare: first.prepare, run: `"$BENCH" -exchange`})
		add("text_key, REST", textKey+"; serve hq; serve east", contender{prepare: on("empty ENGINE target"), run: "rest_exchange"})
		rest := &races[len(races)-1]
		rest.peak = `awk '/VmHWM/ { print $2 }' /proc/{$(<hq.pid),$(<east.pid)}/status | sort -n | tail -1`
		rest.verify = "kill $(cat hq.pid east.pid); " + on("alike ENGINE")
	}
	return races
}

// exchangeByAPI does what the two commands do, in one program.
func exchangeByAPI(ctx context.Context) error {
	hq, err := site.Open("hq", nil)
	if err != nil {
		return err
	}
	east, err := site.Open("east", nil)
	if err == nil {
		_, err = hq.Export(ctx, site.ExportOptions{})
	}
	if err == nil {
		_, err = east.Import(ctx, site.ImportOptions{Paths: []string{"hq/outbox"}})
	}
	return err
}
