package merge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// recordAtOnce limits the origins that are held in memory between reading rows back and writing them.
const recordAtOnce = 500_000

// maxKeptKeys limits the keys in the note on rows that pruning has kept.
const maxKeptKeys = 10

// changedHere is a print that no row has. It makes a row, or its absence, count as this site's doing.
const changedHere = 2

// versions reads the results of [sqlgen.Merge.Versions].
type versions struct {
	keyAt, targetAt           []int
	hereAt, stampAt, originAt int
	// seenAt is also where whatever else the query reads starts, if nothing was seen.
	seenAt int
}

func (t *table) stampColumn() schema.Column {
	return t.sql.Target.Pick([]string{t.mapping.TargetName(t.Timestamp)})[0]
}

func (t *table) versions() versions {
	keys, target := len(t.sql.Key), t.sql.Target
	originAt := keys + len(target.Columns)
	return versions{keyAt: schema.Sequence(keys), targetAt: schema.Sequence(originAt)[keys:], hereAt: keys + target.Position(t.sql.Key[0]),
		stampAt: keys + target.Position(t.stampColumn().Name), originAt: originAt, seenAt: originAt + len(schema.OriginColumns)}
}

// rowList gathers keys, each with an origin, while the connection is busy reading.
type rowList struct {
	columns []schema.Column
	batches []*schema.Batch
}

func (t *table) newRowList() *rowList {
	return &rowList{columns: slices.Concat(t.sql.KeyColumns(), schema.OriginColumns)}
}

func (l *rowList) add(b *schema.Batch, keyAt []int, row int, origin schema.Origin) {
	if len(l.batches) == 0 || l.batches[len(l.batches)-1].Full() {
		l.batches = append(l.batches, schema.NewSmallBatch(l.columns))
	}
	last := l.batches[len(l.batches)-1]
	last.AppendRow(b, keyAt, row)
	last.AppendOrigin(len(keyAt), origin)
}

// loadList writes a list's first columns to a table that has just those.
func (m *merger) loadList(ctx context.Context, l *rowList, into *schema.Table) error {
	names := schema.Names(l.columns[:len(into.Columns)])
	fitter := transform.NewFitter(m.dialect, transform.Layout{Incoming: l.columns, From: schema.Sequence(len(names)), To: names, Target: into}, rules.Mending{})
	return m.DB.Load(ctx, into, into.Pick(names), fitter.Fit(schema.Produce(func(emit func(*schema.Batch) error) (err error) {
		for i := 0; i < len(l.batches) && err == nil; i++ {
			b := schema.NewBatch(l.columns)
			b.AppendRows(l.batches[i], schema.Sequence(l.batches[i].Len()))
			err = emit(b)
		}
		return err
	})))
}

// removeListed deletes a list's keys from a table.
func (m *merger) removeListed(ctx context.Context, t *table, l *rowList, from *schema.Table) error {
	if l.batches == nil {
		return nil
	}
	keys, err := m.scratch(ctx, t, "_L", t.sql.KeyColumns())
	if err == nil {
		err = m.loadList(ctx, l, keys)
	}
	if err == nil {
		_, err = m.DB.Exec(ctx, t.sql.Remove(from, keys))
	}
	return err
}

// judge takes the changes that lose against the receiver's versions out of the staging tables.
func (m *merger) judge(ctx context.Context, t *table) error {
	const stampColumn, fromColumn = "synch$stamp", "synch$from"
	seen, err := m.scratch(ctx, t, "_V", t.sql.KeyColumns(), stampColumn, fromColumn)
	if err != nil {
		return err
	}
	if err := m.DB.Load(ctx, seen, seen.Columns, m.keyFitter(t, stampColumn, fromColumn).FitKeys(t.Seen, nil)); err != nil {
		return err
	}
	if err := m.reclaim(ctx, t, seen); err != nil {
		return err
	}
	if t.PruneReceived {
		if err := m.stagePrunedKeys(ctx, t, seen); err != nil {
			return err
		}
	}
	if t.sql.Staged != nil {
		others, _ := guarded(t)
		q := t.sql.Contested(t.sql.Versions(t.sql.Staged, t.mapping.Origins, seen), t.stampColumn(), others)
		if err := m.judgeRows(ctx, t, t.sql.Staged, q); err != nil {
			return err
		}
		if err := m.savePriorState(ctx, t); err != nil {
			return err
		}
	}
	if t.sql.Departed == nil {
		return nil
	}
	return m.judgeRows(ctx, t, t.sql.Departed, t.sql.Versions(t.sql.Departed, t.mapping.Origins, seen))
}

// savePriorState keeps what [merger.recordOrigins] needs to know of the staged rows from before they are written.
func (m *merger) savePriorState(ctx context.Context, t *table) (err error) {
	t.priorState, err = m.scratch(ctx, t, "_I", t.sql.KeyColumns(), "synch$resend", "synch$absent", sqlgen.Serial)
	if err != nil {
		return err
	}
	if _, err := m.DB.Exec(ctx, t.sql.SavePriorState(t.priorState, t.mapping.Origins)); err != nil {
		return err
	}
	return m.analyze(ctx, t.priorState, t.sql.Key)
}

// stagePrunedKeys adds to the deletes each row that is the sender's version here and that the bundle does not mention.
// The other unmentioned rows may be new to the sender, so they stay, with a note.
func (m *merger) stagePrunedKeys(ctx context.Context, t *table, seen *schema.Table) error {
	at, pruned := t.versions(), t.newRowList()
	var keptCount int64
	var keptKeys []string
	err := engine.Rows(ctx, m.DB, t.sql.SelectUnmentioned(t.mapping.Origins, seen), func(b *schema.Batch, row int) error {
		origin := b.OriginAt(at.originAt, row)
		if origin.Site == m.Sender && origin.Print == b.Print(at.targetAt, row) {
			pruned.add(b, at.keyAt, row, origin)
			return nil
		}
		keptCount++
		if keptCount <= maxKeptKeys {
			keptKeys = append(keptKeys, describe(b, row, 0, t.sql.Key))
		}
		return nil
	})
	if keptCount > 0 {
		m.Plan.Notes.Append(report.New(report.PruneKeptRows, "table", t.name(), "count", report.Number(keptCount),
			"local", strings.Join(keptKeys, "; "), "sender", m.Sender))
	}
	if err != nil || pruned.batches == nil {
		return err
	}
	if t.sql.Departed == nil {
		if t.sql.Departed, err = m.scratch(ctx, t, "_D", t.sql.KeyColumns()); err != nil {
			return err
		}
		t.public.Departed = t.sql.Departed
	}
	if err := m.loadList(ctx, pruned, t.sql.Departed); err != nil {
		return err
	}
	return m.analyze(ctx, t.sql.Departed, t.sql.Key)
}

func (m *merger) judgeRows(ctx context.Context, t *table, rows *schema.Table, q sqlgen.Query) error {
	at, lost, origins, now := t.versions(), t.newRowList(), t.newRowList(), time.Now().UnixMicro()
	var faults report.Faults
	err := engine.Rows(ctx, m.DB, q, func(b *schema.Batch, row int) error {
		c := contest{sender: m.Sender, receiver: m.Receiver, origin: b.OriginAt(at.originAt, row), here: b.Columns[at.hereAt].Marks[row] != schema.Null, seen: schema.NoStamp}
		c.stamp, c.untouched = c.origin.Effective(b.Columns[at.stampAt].Micros(row)), c.here && c.origin.Print == b.Print(at.targetAt, row)
		if seen := b.Columns[at.seenAt:]; seen[0].Marks[row] != schema.Null {
			c.seen, c.seenOurs = schema.UpgradeMicros(seen[0].Words[row]), seen[1].Words[row] == schema.SiteMark(m.Receiver)
		}
		faults.Add(m.checkTimestamps(t, c, b, row, rows == t.sql.Staged)...)
		v := c.onDelete()
		if rows == t.sql.Staged {
			v = c.onWrite(b.Columns[at.seenAt+2].Micros(row), b.Columns[at.seenAt+3].Words[row] == 1)
		} else if v.takes && c.here {
			origins.add(b, at.keyAt, row, schema.Origin{Site: m.Sender, Stamp: c.stamp, LocalStamp: schema.NoStamp, Resend: now,
				InsertCount: c.origin.InsertCount, Writers: c.origin.Writers}.WrittenBy(m.Sender))
		}
		if v.resends {
			c.origin.Resend = now
		}
		if !v.takes {
			c.origin.Site, c.origin.Print = cmp.Or(c.origin.Site, m.Receiver), cmp.Or(c.origin.Print, changedHere)
			lost.add(b, at.keyAt, row, c.origin.WrittenBy(m.Sender))
			origins.add(b, at.keyAt, row, c.origin.WrittenBy(m.Sender))
		}
		if v.conflict != "" {
			t.public.Counts.Conflicts++
			note := report.New(v.conflict, "table", t.name(), "key", describe(b, row, 0, t.sql.Key))
			m.Plan.Notes.AppendRowNote(t.public.Counts.Conflicts, note.With("sender", m.Sender, "receiver", m.Receiver))
		}
		return nil
	})
	err = cmp.Or(err, faults.Err())
	if err == nil {
		err = m.removeListed(ctx, t, lost, rows)
	}
	if err != nil {
		return err
	}
	return m.replaceOrigins(ctx, t, origins)
}

// checkTimestamps refuses a conflict whose outcome depends on a value that is not a timestamp.
func (m *merger) checkTimestamps(t *table, c contest, b *schema.Batch, row int, isWrite bool) (faults report.Faults) {
	if !c.dependsOnTimestamps() {
		return nil
	}
	newFault := func(site string) *report.Fault {
		return report.New(report.UnorderedTimestamp, "table", t.name(), "column", t.stampColumn().Name,
			"key", describe(b, row, 0, t.sql.Key), "site", site)
	}
	at := t.versions()
	local := &b.Columns[at.stampAt]
	if !local.IsOrderedTimestamp(row) {
		faults.Add(newFault(m.Receiver).With("local", local.Type.Show(local.Value(row))))
	}
	if !isWrite {
		return faults
	}
	incoming := &b.Columns[at.seenAt+2]
	if !incoming.IsOrderedTimestamp(row) {
		faults.Add(newFault(m.Sender).With("value", incoming.Type.Show(incoming.Value(row)),
			"sender", m.Sender, "feed", m.Feed, "receiver", m.Receiver))
	}
	return faults
}

// reclaim has the rows sent again that are the sender's version here, while the sender says that it has ours.
func (m *merger) reclaim(ctx context.Context, t *table, seen *schema.Table) error {
	at, origins := t.versions(), t.newRowList()
	err := engine.Rows(ctx, m.DB, t.sql.Conceded(seen, t.mapping.Origins), func(b *schema.Batch, row int) error {
		if origin := b.OriginAt(at.originAt, row); origin.Site == m.Sender && origin.Print == b.Print(at.targetAt, row) {
			origin.Print = changedHere
			origins.add(b, at.keyAt, row, origin)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return m.replaceOrigins(ctx, t, origins)
}

func (m *merger) replaceOrigins(ctx context.Context, t *table, origins *rowList) error {
	if err := m.removeListed(ctx, t, origins, t.mapping.Origins); err != nil || origins.batches == nil {
		return err
	}
	return m.loadList(ctx, origins, t.mapping.Origins)
}

// recordOrigins notes that the rows which were taken are the sender's, as they now stand.
func (m *merger) recordOrigins(ctx context.Context, t *table) error {
	if t.sql.Staged == nil {
		return nil
	}
	at, writers := t.versions(), map[string]string{}
	err := engine.Rows(ctx, m.DB, t.sql.WrittenByOthers(t.mapping.Origins, m.Sender), func(b *schema.Batch, row int) error {
		writers[string(b.Encode(nil, at.keyAt, row))] = b.OriginAt(len(at.keyAt), row).Writers
		return nil
	})
	if err != nil {
		return err
	}
	if _, err := m.DB.Exec(ctx, t.sql.Remove(t.mapping.Origins, t.sql.Staged)); err != nil {
		return err
	}
	q := t.sql.Unrecorded(t.sql.Versions(t.sql.Staged, t.mapping.Origins, t.priorState), t.stampColumn())
	q.Tail = m.traits.First(recordAtOnce)
	for count := recordAtOnce; count == recordAtOnce; {
		origins := t.newRowList()
		count = 0
		err := engine.Rows(ctx, m.DB, q, func(b *schema.Batch, row int) error {
			count++
			packedResend, wasAbsent, stamps := &b.Columns[at.seenAt], &b.Columns[at.seenAt+1], &b.Columns[len(b.Columns)-1]
			_, insertCount := schema.UnpackResend(packedResend.Words[row])
			origins.add(b, at.keyAt, row, schema.Origin{Site: m.Sender, Stamp: stamps.Micros(row), InsertCount: insertCount + wasAbsent.Words[row],
				LocalStamp: b.Columns[at.stampAt].Micros(row), Print: b.Print(at.targetAt, row),
				Writers: writers[string(b.Encode(nil, at.keyAt, row))]}.WrittenBy(m.Sender))
			return nil
		})
		if err == nil && count > 0 {
			err = m.loadList(ctx, origins, t.mapping.Origins)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
