package streams

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

const bump = "UPDATE item SET v = v + 1 WHERE id = 1"

var (
	resync = exportOptions{Resync: true}
	prune  = importOptions{Adopt: rules.Prune}
)

func since(number int64) exportOptions { return exportOptions{Since: &number} }

func covers(t testing.TB, file report.File, base, number int64) {
	t.Helper()
	testkit.Equal(t, "base and number", [2]int64{file.Base, file.Number}, [2]int64{base, number})
}

// startsAfresh follows the remedy for a lost history.
func (l *link) startsAfresh() {
	l.t.Helper()
	file := l.export(resync)
	l.east.refuses(file, report.OutOfSequence, report.NeedsAdopt, "--adopt prune", "--adopt keep")
	l.east.takeWith(prune, file, report.Applied)
	l.same()
	l.send(bump)
	l.same()
}

func TestBundlesOutOfOrder(t *testing.T) {
	eachLink(t, func(_ *testing.T, l *link) {
		one, two, three := l.change(), l.change(bump, "DELETE FROM item WHERE id = 2"), l.change(bump, insertItems(2, 2))
		l.east.take(one, report.Applied)
		l.east.refuses(three, report.OutOfSequence, report.Gap, "Missing: 2.", "synch export main --to east --since 1")
		l.east.take(two, report.Applied)
		l.east.wantItems("1|1", "3|0")
		l.east.db.Unchanged(func() { l.east.take(two, report.AlreadyApplied) })
		l.east.take(three, report.Applied)
		l.east.db.Unchanged(func() { l.east.take(one, report.AlreadyApplied) })
		l.same()
	})
}

func TestCatchUpSince(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		two, three, four := l.change("DELETE FROM item WHERE id = 2"), l.change(insertItems(4, 4)), l.change(bump)
		l.east.refuses(four, report.OutOfSequence, report.Gap, "Missing: 2–3.", "--since 1")
		l.exportFails(since(5), report.OutOfSequence, report.SenderBehind, "--resync")
		catchUp := l.export(since(1))
		covers(t, catchUp, 1, 5)
		carries(t, catchUp, 2, 1)
		// It applies anywhere in its range, and does not repeat a delete on a key that east has since used itself.
		l.east.take(two, report.Applied)
		l.east.db.Exec("INSERT INTO item VALUES (2, 22, NULL)")
		l.east.take(catchUp, report.Applied)
		l.east.wantItems("1|1", "2|22", "3|0", "4|0")
		l.east.db.Unchanged(func() {
			l.east.take(three, report.AlreadyApplied)
			l.east.take(four, report.AlreadyApplied)
		})
		l.quiet()
	})
}

func TestFirstBundleLost(t *testing.T) {
	eachLink(t, func(_ *testing.T, l *link) {
		one := l.change()
		l.east.refuses(l.change(bump), report.OutOfSequence, report.Gap, "Missing: 1.", "--since 0")
		l.east.take(l.export(since(0)), report.Applied)
		l.east.take(one, report.AlreadyApplied)
		l.same()
	})
}

func TestFullBundleCarriesDeletes(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		l.change("DELETE FROM item WHERE id = 2")
		l.east.db.Exec("UPDATE item SET v = 99 WHERE id = 3")
		file := l.export(exportOptions{Full: true})
		carries(t, file, 2, 1)
		l.east.take(file, report.Applied)
		l.same()
	})
}

func TestCorrectedValueUnblocksTheStream(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.east.db.Exec("CREATE TABLE item (id integer PRIMARY KEY, v integer CHECK (v >= 0), stamp " + l.dialect().stamp + ")")
		l.send()
		bad := l.change("UPDATE item SET v = -1 WHERE id = 1", "DELETE FROM item WHERE id = 2")
		refusal := receipt(l.east.refuses(bad, report.Refused, report.RowRejected))
		testsite.WantNote(t, l.hq.take(refusal, report.Noted), report.WillCatchUp, "bundle 1")
		good := l.change("UPDATE item SET v = 5 WHERE id = 1")
		covers(t, good, 1, 3)
		results, err := l.east.tryImport(importOptions{}, bad, good)
		testkit.Must(t, err)
		testkit.Equal(t, "the bad bundle", results[1].Outcome, report.AlreadyApplied)
		l.same()
		l.hq.take(refusal, report.AlreadyApplied)
		l.quiet()
	})
}

func TestFurthestBundleIsPreferred(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		stick := []report.File{l.change(), l.change(bump), l.change(bump), l.export(since(1)), l.change(bump)}
		l.east.db.Unchanged(func() {
			_, err := l.east.tryImport(importOptions{DryRun: true}, stick...)
			testkit.Must(t, err)
		})
		results, err := l.east.tryImport(importOptions{}, stick...)
		testkit.Must(t, err)
		var got []string
		for _, result := range results {
			got = append(got, report.Number(result.Number)+" "+string(result.Outcome))
		}
		testkit.Equal(t, "order", strings.Join(got, ", "), "1 applied, 4 applied, 5 applied, 2 already applied, 3 already applied")
		l.same()
	})
}

func TestReceiptsInAnyOrder(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		first := receipt(l.send())
		two, three := l.change(bump), l.change(bump)
		gap := receipt(l.east.refuses(three, report.OutOfSequence, report.Gap))
		l.east.take(two, report.Applied) // its receipt is lost
		last := receipt(l.east.take(three, report.Applied))
		restore := l.hq.backUpState()
		for _, order := range [][]report.File{{first, gap, last}, {last, gap, first}, {gap, last, gap, first, last}} {
			restore()
			for _, file := range order {
				_, err := l.hq.tryImport(importOptions{}, file)
				testkit.Must(t, err)
			}
			if s := l.hq.status().Sending[0]; s.Confirmed != 3 || s.Refusal != nil || s.Next != nil {
				t.Fatalf("the stream is %+v, want it confirmed at 3", s)
			}
			l.quiet()
		}
	})
}

func TestLateRefusalDoesNotTakeBackAConfirmation(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		two, _, four := l.change(bump), l.change(bump), l.change(bump)
		gap := receipt(l.east.refuses(four, report.OutOfSequence, report.Gap))
		l.hq.take(receipt(l.east.take(two, report.Applied)), report.Noted)
		l.hq.take(gap, report.Noted)
		testkit.Equal(t, "confirmed", l.hq.status().Sending[0].Confirmed, 2)
		covers(t, l.send(), 2, 5)
		l.same()
	})
}

func TestForgottenDeletes(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.hq.Configure(testsite.Feed + "remember_deletes = '0s'")
		l.send()
		l.change("DELETE FROM item WHERE id = 2")
		gap := l.east.refuses(l.change(bump), report.OutOfSequence, report.Gap)
		l.exportFails(since(1), report.OutOfSequence, report.TooFarBack, "item", "--resync")
		covers(t, l.export(since(2)), 2, 4)
		l.east.refuses(l.export(exportOptions{Full: true}), report.OutOfSequence, report.Gap)
		l.hq.take(receipt(gap), report.Noted)
		l.exportFails(exportOptions{}, report.OutOfSequence, report.TooFarBack, "--resync")
		l.startsAfresh()
	})
}

func TestFullBundleCoversWhatItsDeletesDoNotReach(t *testing.T) {
	eachLink(t, func(_ *testing.T, l *link) {
		l.hq.Configure(testsite.Feed + "remember_deletes = '0s'")
		late := []report.File{l.change(), l.change("DELETE FROM item WHERE id = 2"), l.change(bump)}
		l.east.take(l.export(since(0)), report.Applied)
		for _, file := range late {
			l.east.take(file, report.AlreadyApplied)
		}
		l.same()
	})
}

func TestSenderStateLost(t *testing.T) {
	eachLink(t, func(_ *testing.T, l *link) {
		l.send()
		answer := receipt(l.send(bump))
		testkit.Must(l.t, os.RemoveAll(l.hq.stateDir()))
		file := l.change("DELETE FROM item WHERE id = 2")
		l.east.refuses(file, report.OutOfSequence, report.NeedsAdopt, "--adopt")
		l.east.takeWith(prune, file, report.Applied)
		l.same()

		testkit.Must(l.t, os.RemoveAll(l.hq.stateDir()))
		l.hq.refuses(answer, report.OutOfSequence, report.SenderBehind, "--resync")
		l.exportFails(exportOptions{}, report.OutOfSequence, report.SenderBehind, "--resync")
		l.startsAfresh()
	})
}

func TestSenderRestored(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		restore := l.hq.backUpState()
		l.send(insertItems(4, 4))
		l.send(bump)
		restore()
		l.exec("DELETE FROM item WHERE id IN (2, 4)")
		var refusal report.File
		// The numbers fall short of east's, meet it, and pass it.
		for range 3 {
			refusal = l.east.refuses(l.change(bump), report.OutOfSequence, report.Diverged, "--resync", "--adopt")
		}
		l.hq.refuses(receipt(refusal), report.OutOfSequence, report.SenderBehind, "--resync")
		testkit.Equal(t, "the next step", l.hq.status().Sending[0].Next.Code, report.SenderBehind)
		l.exportFails(exportOptions{}, report.OutOfSequence, report.SenderBehind, "--resync")
		l.startsAfresh()
		l.hq.take(receipt(refusal), report.AlreadyApplied)
		l.quiet()
	})
}

func TestSenderStateDamaged(t *testing.T) {
	damages := map[string]func(path string) error{
		"missing": os.Remove,
		"cut":     func(path string) error { return os.Truncate(path, 1000) },
		"changed": func(path string) error {
			content, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			content[len(content)/2] ^= 1
			return os.WriteFile(path, content, 0o600)
		},
	}
	eachLink(t, func(t *testing.T, l *link) {
		l.send(insertItems(4, 3000))
		for name, damage := range damages {
			files, err := filepath.Glob(filepath.Join(l.hq.stateDir(), "main.rows.*"))
			testkit.Must(t, err)
			testkit.Equal(t, "fingerprint files before one is "+name, len(files), 1)
			testkit.Must(t, damage(files[0]))
			l.exec("DELETE FROM item WHERE id = " + report.Number(len(l.hq.items())))
			l.exportFails(exportOptions{}, report.OutOfSequence, report.StateDamaged, "item", "--resync")
			l.startsAfresh()
		}
	})
}

func TestSenderCatalogueDamaged(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		testkit.Must(t, os.WriteFile(filepath.Join(l.hq.stateDir(), "state.db"), []byte(strings.Repeat("junk", 2000)), 0o600))
		_, err := l.hq.tryExport(resync)
		testsite.WantFault(t, err, report.OutOfSequence, report.StoreDamaged, l.hq.stateDir(), "--adopt")
		testkit.Must(t, os.RemoveAll(l.hq.stateDir()))
		l.east.takeWith(prune, l.change("DELETE FROM item WHERE id = 2"), report.Applied)
		l.same()
	})
}

func TestReceiverRestored(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		restore := l.east.backUpDatabase()
		two := l.change("DELETE FROM item WHERE id = 2")
		l.east.take(two, report.Applied)
		three := l.change("DELETE FROM item WHERE id = 3")
		l.hq.take(receipt(l.east.take(three, report.Applied)), report.Noted)
		restore()
		gap := l.east.refuses(three, report.OutOfSequence, report.Gap, "Missing: 2.", "--since 1")
		testkit.Equal(t, "east's position", l.east.status().Receiving[0].Position.Number, 1)
		l.hq.take(receipt(gap), report.Noted)
		covers(t, l.send(), 1, 4)
		l.same()

		// Now it goes back to before the sender's present epoch.
		l.startsAfresh()
		restore()
		l.hq.take(receipt(l.east.refuses(l.change(bump), report.OutOfSequence, report.Gap, "--since 0")), report.Noted)
		l.east.takeWith(prune, l.change(), report.Applied)
		l.same()
	})
}

func TestTableDroppedAtTheReceiver(t *testing.T) {
	eachLink(t, func(_ *testing.T, l *link) {
		l.send("CREATE TABLE other (id integer PRIMARY KEY)", "INSERT INTO other VALUES (1)")
		l.east.db.Exec("DROP TABLE item")
		refusal := l.east.refuses(l.change(bump), report.OutOfSequence, report.OnlyChanges, "item", "--full")
		l.hq.take(receipt(refusal), report.Noted)
		carries(l.t, l.change(), 3, 0) // lost
		l.east.take(l.export(since(1)), report.Applied)
		l.same("other")
		l.arrives(1, 0, bump)
	})
}

func TestAdopt(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send(insertItems(4, 200))
		l.exec("DELETE FROM item WHERE id > 2")
		l.east.takeWith(importOptions{Adopt: rules.Keep}, l.export(resync), report.Applied)
		testkit.Equal(t, "rows kept", len(l.east.items()), 200)
		// Within an epoch there is nothing to adopt.
		l.east.takeWith(prune, l.export(exportOptions{Full: true}), report.Applied)
		testkit.Equal(t, "rows kept", len(l.east.items()), 200)
		file := l.export(resync)
		l.east.db.Unchanged(func() {
			_, err := l.east.tryImport(prune, file)
			testsite.WantFault(t, err, report.Refused, report.MassPrune, "198 of the 200")
		})
		l.east.takeWith(importOptions{Adopt: rules.Prune, AllowMassDelete: true}, file, report.Applied)
		l.same()
	})
}

func TestRetiredEpoch(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		restore := l.hq.backUpState()
		unknown := l.change(bump)
		restore()
		replaced := l.change(bump)
		fresh := l.export(resync)
		l.hq.take(receipt(l.east.refuses(fresh, report.OutOfSequence, report.NeedsAdopt)), report.Noted)
		l.east.takeWith(prune, fresh, report.Applied)
		l.east.db.Unchanged(func() { l.east.take(replaced, report.AlreadyApplied) })
		// Even a refusal tells where the receiver is.
		l.hq.take(receipt(l.east.refuses(unknown, report.OutOfSequence, report.RetiredEpoch, "--resync")), report.Noted)
		l.quiet()
		restore()
		l.east.refuses(l.export(exportOptions{Full: true}), report.OutOfSequence, report.RetiredEpoch)
		testkit.Equal(t, "east's position", l.east.status().Receiving[0].Position.Number, 1)
	})
}

func TestChangedShape(t *testing.T) {
	eachWay(t, func(t *testing.T, l *link, setting string) {
		l.send()
		l.change("ALTER TABLE item ADD note varchar(10) DEFAULT 'new'", "DELETE FROM item WHERE id = 2")
		l.east.take(l.export(since(1)), report.Applied)
		l.same()
		l.hq.Configure(testsite.Feed + forItem + setting + "omit = ['note']")
		l.send()
		l.exec("UPDATE item SET note = 'hidden'")
		l.quiet()
		testkit.Equal(t, "east's notes", strings.Join(l.east.db.Query("SELECT note FROM item"), " "), "new new")
		l.hq.Configure(testsite.Feed + forItem + setting)
		l.arrives(2, 0)
		l.same()
	})
}

func TestChangedKey(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		west := l.addPeer(l.hq.db.Engine, "west")
		l.hq.Configure(twoPeers)
		l.send("UPDATE item SET v = 10 * id")
		west.take(l.exportTo(west, exportOptions{}), report.Applied)
		l.exec("DELETE FROM item WHERE id = 2")
		l.hq.Configure(twoPeers + forItem + "key = ['id', 'v']")
		for _, peer := range []*node{l.east, west} {
			file := l.exportTo(peer, exportOptions{})
			testsite.WantNote(t, file, report.NewEpoch, "item", "--adopt")
			peer.refuses(file, report.OutOfSequence, report.NeedsAdopt)
			peer.takeWith(prune, file, report.Applied)
			peer.wantItems("1|10", "3|30")
		}
		l.quiet()
	})
}

func TestTableTakenOutAndPutBack(t *testing.T) {
	eachWay(t, func(_ *testing.T, l *link, setting string) {
		l.send("CREATE TABLE other (id integer PRIMARY KEY)")
		l.change("DELETE FROM item WHERE id = 3") // lost
		l.hq.Configure(testsite.Feed + "skip = ['item']")
		l.exec("INSERT INTO other VALUES (1)", bump, "DELETE FROM item WHERE id = 2")
		l.east.take(l.export(since(1)), report.Applied)
		l.east.wantItems("1|0", "2|0", "3|0")
		l.hq.Configure(testsite.Feed + forItem + setting)
		l.send()
		l.same("other")
		l.quiet()
	})
}

func TestPeerTakenOutAndPutBack(t *testing.T) {
	eachLink(t, func(_ *testing.T, l *link) {
		west := l.addPeer(l.hq.db.Engine, "west")
		l.send()
		l.hq.Configure("[feeds.main]\nto = ['west']\ntables = ['*']")
		l.exec(bump, "DELETE FROM item WHERE id = 2")
		west.take(l.exportTo(west, exportOptions{}), report.Applied)
		l.hq.Configure(twoPeers)
		l.arrives(1, 1)
		l.same()
	})
}

func TestMassDeleteGuard(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send(insertItems(4, 200))
		l.arrives(0, 100, "DELETE FROM item WHERE id > 100")
		// Rows that east does not hold yet do not make the share smaller.
		l.exec("DELETE FROM item WHERE id > 49", insertItems(1000, 2000))
		l.exportFails(exportOptions{}, report.Refused, report.MassDelete, "51 of the 100", "--allow-mass-delete", "deletes = false")
		l.exportFails(exportOptions{Full: true}, report.Refused, report.MassDelete)
		l.exec("DELETE FROM item WHERE id >= 1050")
		covers(t, l.export(exportOptions{AllowMassDelete: true}), 2, 3)
		// What was allowed once is not asked again.
		l.east.take(l.export(since(2)), report.Applied)
		l.same()
		l.arrives(0, 99, "DELETE FROM item")
	})
}

func TestDeletesOff(t *testing.T) {
	const off = "deletes = false"
	for name, sections := range map[string][2]string{
		"feed":   {testsite.Feed + off, testsite.Accept},
		"table":  {testsite.Feed + forItem + off, testsite.Accept},
		"accept": {testsite.Feed, testsite.Accept + off},
	} {
		t.Run(name, func(t *testing.T) {
			eachLink(t, func(_ *testing.T, l *link) {
				l.hq.Configure(sections[0])
				l.east.Configure(sections[1])
				l.send()
				l.send(bump, "DELETE FROM item WHERE id > 1")
				l.send("INSERT INTO item VALUES (2, 2, NULL)")
				l.east.takeWith(prune, l.export(resync), report.Applied)
				l.east.wantItems("1|1", "2|2", "3|0")
			})
		})
	}
}

func TestTableBelongsToOneStream(t *testing.T) {
	eachLink(t, func(_ *testing.T, l *link) {
		l.send()
		stale := l.change(bump)
		l.hq.Configure("[feeds.next]\nto = ['east']\ntables = ['*']")
		file := l.change(bump)
		l.east.refuses(file, report.Refused, report.TableOwned, "hq/main", "--take-over")
		l.east.takeWith(importOptions{TakeOver: true}, file, report.Applied)
		l.send(bump)
		l.east.refuses(stale, report.Refused, report.TableOwned, "hq/next")
		l.same()
	})
}
