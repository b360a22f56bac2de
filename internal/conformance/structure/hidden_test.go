package structure_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testforge"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// forger writes correctly signed bundles of tables without rows, as a sender with another program could.
type forger struct {
	*link
	keys *bundle.Keys
	to   *bundle.Card
	at   bundle.Position
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (l *link) key(name string) []byte {
	return must(os.ReadFile(filepath.Join(l.hq.Dir, "keys", name)))
}

func newForger(l *link) *forger {
	return &forger{link: l, keys: must(bundle.ParseKeys(l.key("identity.txt"), l.key("signing.key"))), to: must(bundle.ParseCard(must(os.ReadFile(l.east.CardPath()))))}
}

// apply imports the tables with every change allowed, and returns the DDL and whether it was taken.
func (f *forger) apply(tables ...*schema.Table) (ddl string, taken bool) {
	m := bundle.NewManifest(bundle.Data, bundle.Stream{Sender: "hq", Feed: "main", Receiver: "east"}, 1)
	m.Base, m.Number, m.Follows, m.Full = f.at.Number, f.at.Number+1, f.at.ID, true
	var content bytes.Buffer
	w := must(bundle.NewWriter(&content, m, f.keys, f.to))
	must(0, w.Seal())
	// A writer would refuse the malformed ones itself.
	forged := testforge.Open(f.T, content.Bytes(), f.key("identity.txt"), f.key("signing.key"))
	for _, t := range tables {
		forged.Manifest.Tables = append(forged.Manifest.Tables, bundle.Table{Table: *t, Whole: true})
	}
	path := filepath.Join(f.hq.Dir, m.FileName())
	must(0, os.WriteFile(path, forged.Seal(f.T, f.to), 0o600))
	options := allowed
	options.DryRun = true
	planned, _ := f.try(options, path)
	file, _ := f.try(allowed, path)
	if taken = file.Outcome == report.Applied; taken {
		f.at = m.Position()
	}
	return strings.Join(planned.SQL, "\n"), taken
}

func plainTable(name string) *schema.Table {
	return &schema.Table{Name: schema.Name{Table: name}, Key: []string{"id"}, Columns: []schema.Column{{Name: "id", Type: schema.Int64},
		{Name: "v", Type: schema.Type{Kind: schema.Text, Length: 60}, NotNull: true}, {Name: "e", Type: schema.Type{Kind: schema.Enum, Labels: []string{"a"}}}}}
}

// hidingPlaces puts text in each part of a table's definition. Native makes a type that the receiver's engine reads as its own.
func hidingPlaces(native func(schema.Native) schema.Type) map[string]func(t *schema.Table, text string) {
	retype := func(t *schema.Table, n schema.Native) {
		t.Columns[1].Type = native(n)
		t.Columns = append(t.Columns, schema.Column{Name: "w", Type: native(n)})
	}
	return map[string]func(*schema.Table, string){
		"table":  func(t *schema.Table, text string) { t.Name.Table, t.Was = t.Name.Table+text, []string{t.Name.Table} },
		"schema": func(t *schema.Table, text string) { t.Name.Schema = text },
		"column": func(t *schema.Table, text string) { t.Columns[1].Name, t.Columns[1].Was = text, []string{"v"} },
		"former": func(t *schema.Table, text string) {
			t.Was, t.Columns[1].Name, t.Columns[1].Was = []string{text}, "w", []string{text}
		},
		"key": func(t *schema.Table, text string) {
			t.Columns, t.Key = append(t.Columns, schema.Column{Name: text, Type: schema.Int64}), []string{text}
		},
		"type": func(t *schema.Table, text string) { retype(t, schema.Native{Name: text, Args: []int{-1, 99}}) },
		"type schema": func(t *schema.Table, text string) {
			retype(t, schema.Native{Name: "varchar", Schema: text, Args: []int{99}})
		},
		"charset": func(t *schema.Table, text string) {
			retype(t, schema.Native{Name: "varchar", Charset: text, Args: []int{99}})
		},
		"label": func(t *schema.Table, text string) { t.Columns[2].Type.Labels = []string{text, "a"} },
		"default": func(t *schema.Table, text string) {
			for _, kind := range []schema.Kind{schema.Text, schema.Decimal, schema.Date, schema.Binary, schema.Other, schema.Any} {
				t.Columns = append(t.Columns, schema.Column{Name: "d_" + kind.String(), Type: schema.Type{Kind: kind}, Default: &schema.Default{Value: text}})
			}
		},
		"comment": func(t *schema.Table, text string) { t.Comment, t.Columns[1].Comment = text, text },
		"index": func(t *schema.Table, text string) {
			t.Indexes = []schema.Index{{Name: text, Columns: []string{"v"}, Descending: []string{text}}, {Name: text, Columns: []string{"e"}, Unique: true}}
		},
		"constraint": func(t *schema.Table, text string) {
			t.ForeignKeys = []schema.ForeignKey{{Name: text, Columns: []string{"id"}, Parent: t.Name, ParentColumns: []string{"id"}}}
		},
		"action": func(t *schema.Table, text string) {
			t.ForeignKeys = []schema.ForeignKey{{Columns: []string{"id"}, Parent: t.Name, ParentColumns: []string{"id"}, OnDelete: schema.Action(text)}}
		},
	}
}

func TestHiddenSQLNeverRuns(t *testing.T) {
	eachTarget(t, func(l *link) {
		engine, mark, quoted := l.target.Engine.Name, `"`, regexp.MustCompile(`'[^']*'|"[^"]*"`)
		if e := l.target.Engine; e == testdb.MariaDB || e == testdb.MySQL {
			engine, mark, quoted = "mysql", "`", regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|`+"`[^`]*`")
		}
		places := hidingPlaces(func(n schema.Native) schema.Type {
			n.Engine = engine
			return schema.Type{Kind: schema.Text, Length: 99, Native: n}
		})
		f, count := newForger(l), 0
		for place, hide := range places {
			for _, text := range []string{"x" + mark + " int);CREATE TABLE pwned(a int);--", `x');CREATE TABLE pwned(a int);--\' pwned`} {
				// Each goes into a table that exists, and into a new one.
				count++
				existing, fresh := plainTable(fmt.Sprint("t", count)), plainTable(fmt.Sprint("u", count))
				if _, taken := f.apply(existing); !taken {
					l.Fatal("a plain table was refused")
				}
				hide(existing, text)
				hide(fresh, text)
				ddl, taken := f.apply(existing, fresh)
				if strings.Contains(quoted.ReplaceAllString(ddl, ""), "pwned") {
					l.Errorf("the %s stands outside quotes in:\n%s", place, ddl)
				}
				if asText := slices.Contains([]string{"table", "column", "key", "default", "index"}, place); asText && (!taken || !strings.Contains(ddl, "pwned")) {
					l.Errorf("the %s %s was not taken as text:\n%s", place, text, ddl)
				}
			}
		}
		if slices.Contains(l.target.Tables(), "pwned") {
			l.Error("hidden SQL ran")
		}
	})
}

func TestOnlyWhatWasSentCanBeRenamed(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.target.Exec("CREATE TABLE secret (id integer PRIMARY KEY); INSERT INTO secret VALUES (1)")
		f, sent, thief := newForger(l), plainTable("item"), plainTable("loot")
		f.apply(sent)
		l.target.Exec("ALTER TABLE item ADD own integer")
		thief.Was, sent.Columns = []string{"secret", "synch_ledger"}, append(sent.Columns, schema.Column{Name: "taken", Type: schema.Int64, Was: []string{"own"}})
		f.apply(sent, thief)
		l.hasTables("item loot secret")
		l.hasColumns("item", "id v e own taken")

		sent.Name, sent.Was = schema.Name{Table: "item"}.Origins(), []string{"item"}
		l.target.Unchanged(func() { f.apply(sent) })
	})
}
