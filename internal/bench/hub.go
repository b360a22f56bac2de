//go:build linux

package main

const (
	hubExport      = "synch -C hub export"
	firstHubExport = "rm -rf hub/state hub/outbox"
	unrouted       = "one unrouted export"
	// thrice lets routing take three times as long.
	thrice = 0.333
)

var hubRaces = []race{
	{
		name:   "hub, export to 30 peers",
		setup:  "fan_out 30",
		synch:  contender{prepare: firstHubExport, run: hubExport},
		peers:  []contender{{unrouted, firstExport, export, thrice}},
		verify: "has_its_share p17",
	},
	{
		name:   "hub, export to 300 peers",
		setup:  "fan_out 300",
		synch:  contender{prepare: firstHubExport, run: hubExport},
		peers:  []contender{{unrouted, firstExport, export, thrice}},
		verify: "has_its_share p170",
		sizes:  "du -sb hub/state hq/state | cut -f1; echo 'the state with one peer'",
	},
	{
		name:  "hub, 1% changed, export to 300 peers",
		setup: "fan_out 300; " + hubExport + "; " + export,
		// The peer runs first, so its change is new to both.
		synch:  contender{run: hubExport},
		peers:  []contender{{unrouted, "change_one_percent coded", export, thrice}},
		verify: "has_its_share p170",
	},
	{
		name:   "hub, export to 3,000 peers with 256 open files",
		setup:  "fan_out 3000",
		synch:  contender{prepare: firstHubExport, run: "ulimit -n 256; " + hubExport},
		verify: "has_its_share p1700",
	},
	{
		name:   "hub, import from 300 senders, first round",
		setup:  "once reports make_reports",
		synch:  contender{prepare: "no_reports", run: "synch -C gatherer import first"},
		verify: "reports_total 150150000",
	},
	{
		name:   "hub, import from 300 senders, later round",
		setup:  "once reports make_reports",
		synch:  contender{prepare: "no_reports; synch -C gatherer import first; sql target 'VACUUM ANALYZE'", run: "synch -C gatherer import later"},
		verify: "reports_total 150180000",
	},
}
