package cmd

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

//go:embed demo.sql
var demoData string

const (
	demoFeed = `
[feeds.budget]
to = ["east"]
tables = ["*"]

[feeds.budget.table.payment]
where = "status <> 'draft'"
omit = ["internal_note"]
`
	demoAccept = `
[accept.hq]
tables = ["*"]
`
	demoChanges = `UPDATE payment SET amount = amount + 100, memo = memo || '（已调整）' WHERE id % 500 = 1;
UPDATE payment SET status = 'approved' WHERE status = 'draft' AND id < 300;
DELETE FROM payment WHERE id IN (4001, 4002, 4003);`
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Run a real exchange between two SQLite sites, and leave them to explore",
		Args:  takes(0, 1),
		RunE: func(c *cobra.Command, args []string) error {
			dir := media.FreePath(a.dir, "synch-demo", "")
			if len(args) > 0 {
				dir = args[0]
			}
			if entries, _ := os.ReadDir(dir); len(entries) > 0 {
				return report.New(report.BadUsage, "detail", dir+" is not empty; name a new folder for the demo")
			}
			d := &demo{app: a, ctx: c.Context(), root: dir, story: a.out}
			if a.json {
				d.story = a.errOut
			}
			if d.play(); d.err == nil {
				a.show(map[string]string{"directory": dir}, func() {})
			}
			return d.err
		},
	}
}

// demo runs steps until one fails.
type demo struct {
	*app
	ctx   context.Context //nolint:containedctx // a demo lives for one command
	root  string
	story printer
	err   error
}

func (d *demo) play() {
	hq, east, stick := filepath.Join(d.root, "hq"), filepath.Join(d.root, "east"), filepath.Join(d.root, "stick")
	d.say("Two sites that share no network: hq has a budget database, and east has nothing yet.")
	d.synch(hq, "init", "--site", "hq", "--db", "sqlite:"+filepath.Join(hq, "budget.db"))
	d.synch(east, "init", "--site", "east", "--db", "sqlite:"+filepath.Join(east, "budget.db"))
	d.sql(hq, demoData)

	d.say("They exchange cards, once.")
	d.synch(hq, "trust", filepath.Join(east, "east.card"))
	d.synch(east, "trust", filepath.Join(hq, "hq.card"))

	d.say("hq says what it sends, and east what it takes.")
	d.configure(hq, demoFeed)
	d.configure(east, demoAccept)

	d.say("The first bundle holds everything. Someone carries the stick to east.")
	d.synch(hq, "export", "--out", stick)
	d.synch(east, "import", stick, "--out", stick)

	d.say("Work goes on at hq:")
	d.quote(demoChanges)
	d.sql(hq, demoChanges)

	d.say("The next bundle holds only what changed. The first is still on the stick, and does no harm.")
	d.synch(hq, "export", "--out", stick)
	d.synch(east, "import", stick, "--out", stick)

	d.say("The stick goes back with east's receipts.")
	d.synch(hq, "import", filepath.Join(stick, "hq.budget.east.000002.receipt.age"))
	d.synch(hq, "status")

	d.say("The sites are in %s. Try: synch -C %s inspect %s", d.root, east, filepath.Join(stick, "hq.budget.east.000001.zip.age"))
}

func (d *demo) say(format string, args ...any) {
	if d.err == nil {
		d.story.line("")
		d.story.line("# %s", d.story.say(format, args...))
	}
}

func (d *demo) quote(text string) {
	if d.err == nil {
		d.story.quote(text)
	}
}

func (d *demo) synch(dir string, args ...string) {
	if d.err != nil {
		return
	}
	args = append([]string{"-C", dir}, args...)
	d.story.line("$ synch %s", strings.Join(args, " "))
	if code := execute(d.ctx, nil, d.story.language, args, d.story.Writer, d.errOut.Writer); code != 0 {
		d.err = fmt.Errorf("the demo stopped, because that command exited with %d", code)
	}
}

func (d *demo) configure(dir, settings string) {
	if d.err != nil {
		return
	}
	path := filepath.Join(dir, "synch.toml")
	d.story.line("Added to %s:", path)
	d.quote(settings)
	var text []byte
	if text, d.err = os.ReadFile(path); d.err == nil {
		d.err = media.WritePrivateFile(path, append(text, settings...))
	}
}

func (d *demo) sql(dir, script string) {
	if d.err != nil {
		return
	}
	var db engine.Conn
	if db, d.err = site.Connect(d.ctx, engine.Address{URL: "sqlite:budget.db", Dir: dir, Missing: engine.Create}); d.err == nil {
		d.err = errors.Join(engine.ExecAll(d.ctx, db, "BEGIN", script, "COMMIT"), db.Close())
	}
}
