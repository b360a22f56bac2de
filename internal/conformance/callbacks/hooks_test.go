package callbacks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/site"
	"github.com/synch4go/synch/sqlgen"
)

const items = `CREATE TABLE item (id int PRIMARY KEY, name varchar(20), changed date); CREATE TABLE other (id int PRIMARY KEY);
INSERT INTO item VALUES (1, 'a', NULL), (2, 'b', NULL), (3, 'c', NULL)`

func (l *link) wantNames(names ...string) {
	l.Helper()
	if got := l.target.Query("SELECT name FROM item ORDER BY id"); !slices.Equal(got, names) {
		l.Fatalf("got %q, want %q", got, names)
	}
}

func (l *link) hook(register func(*callback.Registry)) {
	hooks := new(callback.Registry)
	register(hooks)
	l.hq.Hook(hooks)
	l.east.Hook(hooks)
}

func shout(rows *callback.Rows) error {
	for row := range rows.All() {
		if name, _ := row.Get("name"); name == "b" {
			row.Drop()
		} else if name == "n" {
			row.SetNull("name")
		} else {
			row.Set("name", strings.ToUpper(name))
		}
	}
	return nil
}

func TestHooksRunInOrderAndForTheirFeeds(t *testing.T) {
	each(t, items, func(l *link) {
		var calls []string
		step := func(name string) callback.Step {
			return func(ctx context.Context, run *callback.Import, tables []*callback.Table) (err error) {
				held, err := engine.Number(ctx, run.DB, sqlgen.Number("COUNT(*)", "item", ""))
				calls = append(calls, fmt.Sprint(name, " ", held, " ", tables[0].Staged != nil))
				return err
			}
		}
		l.hook(func(h *callback.Registry) {
			h.BeforeExport.Register(func(_ context.Context, run *callback.Export) error {
				run.Rules.Skip = append(run.Rules.Skip, "other")
				return nil
			})
			h.AfterExport.Register(func(_ context.Context, _ *callback.Export, files []report.File) error {
				calls = append(calls, fmt.Sprint("exported ", len(files[0].Tables), " ", files[0].Tables[0].Rows))
				return nil
			}, "main")
			h.AfterMerge.Register(step("merged"))
			h.AfterMerge.Register(step("not this feed"), "spare")
			h.AfterMerge.Register(step("merged again"), "spare", "main")
			h.AfterStaging.Register(step("staged"))
			h.BeforeImport.Register(step("begun"))
			h.AfterImport.Register(func(_ context.Context, _ *callback.Import, counts []report.Table) error {
				calls = append(calls, fmt.Sprint("imported ", counts[0].Inserted))
				return nil
			})
		})
		l.send()
		if want := []string{"exported 1 3", "begun 0 false", "staged 0 true", "merged 3 true", "merged again 3 true", "imported 3"}; !slices.Equal(calls, want) {
			l.Fatalf("got %q", calls)
		}
		if l.hq.Config.Feeds["main"].Skip != nil {
			l.Fatal("the callback edited the site's configuration")
		}
	})
}

func TestWhole(t *testing.T) {
	each(t, items, func(l *link) {
		l.hook(func(h *callback.Registry) {
			h.Whole.Register(func(_ context.Context, _ *callback.Export, t *resolver.Spec) (bool, error) {
				return t.Table.Name.Table == "item", nil
			})
		})
		l.send()
		l.target.Exec("UPDATE item SET name = 'local'")
		l.source.Exec("DELETE FROM item WHERE id = 3")
		if tables := l.send().Tables; len(tables) != 1 {
			l.Fatalf("got %+v", tables)
		}
		l.wantNames("a", "b")
	})
}

func TestExportHooksDecideWhatThePeerHolds(t *testing.T) {
	t.Parallel()
	for name, register := range map[string]func(*callback.Registry){
		"rows": func(h *callback.Registry) {
			h.ExportRows.Register(func(_ context.Context, _ *callback.Export, rows *callback.Rows) error { return shout(rows) })
		},
		"sql": func(h *callback.Registry) {
			h.ExportSQL.Register(func(_ *callback.Export, _ *resolver.Spec, q *sqlgen.Query) error {
				q.Exprs[1], q.Where = "NULLIF(UPPER(name), 'N')", sqlgen.And(q.Where, "name <> 'b'")
				return nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, items+"; DROP TABLE other", func(l *link) {
				l.hq.Configure(testsite.Feed + "[feeds.main.table.item]\ntimestamp = 'changed'\noverlap = '1h'")
				l.hook(register)
				l.send()
				l.wantNames("A", "C")
				l.source.Exec("UPDATE item SET name = CASE id WHEN 1 THEN 'b' WHEN 2 THEN 'n' ELSE 'C' END")
				if counts := l.send().Tables[0]; counts.Rows != 1 || counts.Deleted != 1 {
					l.Fatalf("got %+v", counts)
				}
				l.wantNames("NULL", "C")
				l.audit(report.Matches)
			})
		})
	}
}

func TestAModeSendsRowsFromAnywhereIncrementally(t *testing.T) {
	each(t, "", func(l *link) {
		table := &schema.Table{Name: schema.Name{Table: "item"}, Key: []string{"id"},
			Columns: []schema.Column{{Name: "id", Type: schema.Int64}, {Name: "name", Type: schema.Type{Kind: schema.Text}}}}
		rows := []map[string]string{{"id": "1", "name": "a"}, {"id": "2"}, {"id": "3", "name": "c"}}
		var failure error
		l.hook(func(h *callback.Registry) {
			h.Mode("main", func(context.Context, *callback.Export, *schema.Catalog) ([]resolver.Spec, error) {
				return []resolver.Spec{resolver.NewSpec(table)}, nil
			}, func(*callback.Export, *resolver.Spec) picker.Picker {
				return picker.Texts(func(_ context.Context, add func(map[string]string) error) error {
					for _, row := range rows {
						if err := add(row); err != nil {
							return err
						}
					}
					return failure
				})
			})
		})
		l.hq.Configure("[feeds.main]\nto = ['east']")
		l.send()
		l.wantNames("a", "NULL", "c")
		large := strings.Repeat("x", schema.InlineLimit+1)
		rows = []map[string]string{{"id": "1", "name": "a"}, {"id": "2", "name": large}}
		if counts := l.send().Tables[0]; counts.Rows != 1 || counts.Deleted != 1 || l.target.Values("SELECT name FROM item WHERE id = 2")[0][0] != large {
			l.Fatalf("got %+v", counts)
		}
		rows, failure = rows[:1], errors.New("cut short")
		testsite.WantFault(l, l.export(), report.Failure, report.Failed)
		rows, failure = append(rows, rows[0]), nil
		testsite.WantFault(l, l.export(), report.Refused, report.RepeatedKey)
	})
}

func TestImportRows(t *testing.T) {
	each(t, items+"; DROP TABLE other", func(l *link) {
		l.hook(func(h *callback.Registry) {
			h.ImportRows.Register(func(_ context.Context, _ *callback.Import, rows *callback.Rows) error { return shout(rows) })
		})
		if counts := l.send().Tables[0]; counts.Inserted != 2 {
			l.Fatalf("got %+v", counts)
		}
		l.source.Exec("UPDATE item SET name = CASE id WHEN 1 THEN 'b' WHEN 2 THEN 'n' ELSE 'C' END")
		if counts := l.send().Tables[0]; counts.Inserted != 1 || counts.Unchanged != 1 {
			l.Fatalf("got %+v", counts)
		}
		l.wantNames("A", "NULL", "C")
		for column, want := range map[string]string{"id": "changed a key", "nome": "does not have", "changed": "is not a value of type date"} {
			l.hook(func(h *callback.Registry) {
				h.ImportRows.Register(func(_ context.Context, _ *callback.Import, rows *callback.Rows) error {
					for row := range rows.All() {
						row.Set(column, "9")
					}
					return nil
				})
			})
			if err := l.refused(); err == nil || !strings.Contains(err.Error(), want) {
				l.Errorf("setting %s: got %v", column, err)
			}
		}
	})
}

func TestNamesPlanStagingAndMerge(t *testing.T) {
	each(t, items, func(l *link) {
		var staged []string
		l.hook(func(h *callback.Registry) {
			h.NameTarget.Register(func(run *callback.Import, _ *schema.Table, proposed string) string {
				return run.Sender + "_" + proposed
			})
			h.Plan.Register(func(run *callback.Import, in resolver.Incoming, catalog *schema.Catalog) (*resolver.Plan, error) {
				plan, err := resolver.Import(in, catalog, run.DB.Dialect())
				for i := 0; err == nil && i < len(plan.Tables); i++ {
					plan.Tables[i].Deletes = false
				}
				return plan, err
			})
			h.NameStaging.Register(func(_ *callback.Import, _ *callback.Table, proposed string) string { return "in_" + proposed })
			h.CreateStaging.Register(func(ctx context.Context, run *callback.Import, spec engine.Scratch) (*schema.Table, error) {
				staged = append(staged, spec.Name)
				return run.DB.Scratch(ctx, spec)
			})
			h.Merge.Register(func(ctx context.Context, _ *callback.Import, tables []*callback.Table, byKey func(context.Context, []*callback.Table) error) error {
				return byKey(ctx, slices.DeleteFunc(slices.Clone(tables), func(t *callback.Table) bool { return t.Source.Name.Table == "other" }))
			})
		})
		l.source.Exec("INSERT INTO other VALUES (1)")
		l.send()
		if slices.Sort(staged); !slices.Equal(staged, []string{"in_hq_item_S", "in_hq_other_S"}) {
			l.Fatalf("got %q", staged)
		}
		l.source.Exec("DELETE FROM item WHERE id = 1")
		l.send()
		l.target.Want("hq_item", "1|a|NULL", "2|b|NULL", "3|c|NULL")
		l.target.Want("hq_other")
	})
}

func TestImportSQLTurnsDeletesIntoMarks(t *testing.T) {
	each(t, items, func(l *link) {
		kinds := map[callback.Write]bool{}
		l.hook(func(h *callback.Registry) {
			h.ImportSQL.Register(func(run *callback.Import, t *callback.Table, kind callback.Write, sql string) string {
				if kinds[kind] = true; kind != callback.Delete {
					return sql
				}
				return "UPDATE item SET name = 'gone' WHERE id IN (SELECT id FROM " + run.DB.Dialect().Table(t.Departed.Name) + ")"
			})
		})
		l.send()
		l.source.Exec("DELETE FROM item WHERE id = 1; UPDATE item SET name = 'z' WHERE id = 2")
		l.send()
		if l.wantNames("gone", "z", "c"); len(kinds) != 3 {
			l.Fatalf("got %v", kinds)
		}
	})
}

func TestAnErrorInAnyHookUndoesTheRun(t *testing.T) {
	each(t, items, func(l *link) {
		l.send()
		l.source.Exec("UPDATE item SET name = 'z'")
		veto := errors.New("veto")
		wantVeto := func(err error) {
			l.Helper()
			if err == nil || !strings.Contains(err.Error(), "veto") {
				l.Fatalf("got %v", err)
			}
		}
		outbox := func() []os.DirEntry {
			entries, _ := os.ReadDir(filepath.Join(l.hq.Dir, "outbox"))
			return entries
		}
		for _, register := range []func(*callback.Registry){
			func(h *callback.Registry) {
				h.BeforeExport.Register(func(context.Context, *callback.Export) error { return veto })
			},
			func(h *callback.Registry) {
				h.Whole.Register(func(context.Context, *callback.Export, *resolver.Spec) (bool, error) { return false, veto })
			},
			func(h *callback.Registry) {
				h.ExportSQL.Register(func(*callback.Export, *resolver.Spec, *sqlgen.Query) error { return veto })
			},
			func(h *callback.Registry) {
				h.ExportRows.Register(func(context.Context, *callback.Export, *callback.Rows) error { return veto })
			},
			func(h *callback.Registry) {
				h.AfterExport.Register(func(context.Context, *callback.Export, []report.File) error { return veto })
			},
		} {
			l.hook(register)
			if wantVeto(l.export()); len(outbox()) != 2 { // the first bundle and its checksums
				l.Fatalf("the outbox has %v", outbox())
			}
		}
		step := func(ctx context.Context, run *callback.Import, _ []*callback.Table) error {
			return errors.Join(engine.ExecAll(ctx, run.DB, "INSERT INTO other VALUES (9)"), veto)
		}
		l.hook(func(*callback.Registry) {})
		paths := l.hq.MustExport(site.ExportOptions{})
		for _, register := range []func(*callback.Registry){
			func(h *callback.Registry) { h.BeforeImport.Register(step) },
			func(h *callback.Registry) { h.AfterStaging.Register(step) },
			func(h *callback.Registry) { h.AfterMerge.Register(step) },
			func(h *callback.Registry) {
				h.ImportRows.Register(func(context.Context, *callback.Import, *callback.Rows) error { return veto })
			},
			func(h *callback.Registry) {
				h.AfterImport.Register(func(context.Context, *callback.Import, []report.Table) error { return veto })
			},
		} {
			l.hook(register)
			l.target.Unchanged(func() {
				_, err := l.east.TryImport(paths...)
				wantVeto(err)
			})
		}
		l.hook(func(*callback.Registry) {})
		if file := l.east.MustImport(paths...)[0]; file.Number != 2 {
			l.Fatalf("the failed exports used up numbers: this is %d", file.Number)
		}
		l.wantNames("z", "z", "z")
	})
}

func TestTwoAnswersAreAnErrorAtStartUp(t *testing.T) {
	t.Parallel()
	s, hooks := testsite.New(t, "hq", "sqlite:none.db"), new(callback.Registry)
	hooks.Whole.Register(nil, "a")
	hooks.Whole.Register(nil, "b")
	if _, err := site.Open(s.Dir, hooks); err != nil {
		t.Fatal(err)
	}
	hooks.Whole.Register(nil)
	_, err := site.Open(s.Dir, hooks)
	testsite.WantFault(t, err, report.Usage, report.BadUsage)
}
