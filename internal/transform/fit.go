package transform

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// Fitter fits the batches of one table to the target's columns.
type Fitter struct {
	// Faults lists the values that were refused, and Adjusted counts those that a rule changed.
	Faults   report.Faults
	Adjusted int64
	// Check, if set, finds further faults in each batch that fits.
	Check func(*schema.Batch) report.Faults

	table    string
	columns  []column
	keyNames []string
	keyAt    []int
	buffer   []byte
	// looseTypes says that the target's columns hold values of any type.
	looseTypes bool
}

type column struct {
	engine.Admission
	at      int
	from    schema.Type
	to      *schema.Column
	notNull bool
	isKey   bool
	// asIs says that no value needs converting, and typedAsIs that only odd ones can.
	asIs, typedAsIs bool
	// allowed lists the misfits that a rule mends.
	allowed []schema.Misfit
}

// Layout says which columns of the incoming batches go where.
type Layout struct {
	Incoming []schema.Column
	// From has places in Incoming, and To the names of their columns in Target.
	From   []int
	To     []string
	Target *schema.Table
	// Key has the target's names of the key's columns, all among To.
	Key []string
}

// NewFitter returns a Fitter that applies the rules, which use the target's names.
func NewFitter(d engine.Dialect, layout Layout, r rules.Mending) *Fitter {
	f := &Fitter{table: layout.Target.Name.String(), keyNames: layout.Key, looseTypes: layout.Target.LooseTypes}
	for _, name := range layout.Key {
		f.keyAt = append(f.keyAt, layout.From[slices.Index(layout.To, name)])
	}
	for i, at := range layout.From {
		c := column{at: at, from: layout.Incoming[at].Type, to: &layout.Target.Columns[layout.Target.Position(layout.To[i])]}
		if slices.Contains(layout.Key, c.to.Name) {
			c.to = new(c.to.AsKey())
		}
		c.Admission = d.Admit(&c.from, c.to)
		c.isKey = slices.Contains(layout.Key, c.to.Name)
		c.notNull = c.to.NotNull || c.isKey
		if c.from.Identical(&c.to.Type) {
			c.asIs, c.Guard = true, c.IdenticalGuard
		}
		c.asIs = c.asIs || layout.Target.LooseTypes && reflect.DeepEqual(c.from, c.As)
		c.typedAsIs = c.asIs || holdsAll(&c.from, &c.As)
		for misfit, names := range map[schema.Misfit][]string{schema.WouldRound: r.Round, schema.ZeroDate: r.ZeroDateToNull,
			schema.HasNUL: r.StripNUL, schema.EmptyText: r.EmptyToNull} {
			if !c.isKey && slices.Contains(names, c.to.Name) { // two keys must never become one
				c.allowed = append(c.allowed, misfit)
			}
		}
		f.columns = append(f.columns, c)
	}
	return f
}

// Fit returns the rows in the target's columns and types. Once a value has been
// refused it yields no more, but reads on to find the other faults, and ends with them all.
func (f *Fitter) Fit(rows schema.Stream) schema.Stream {
	return untilRefused(rows, &f.Faults, func(b *schema.Batch) {
		before := len(f.Faults)
		if f.fit(b, f.refuse); f.Check != nil && len(f.Faults) == before {
			f.Faults.Add(f.Check(b)...)
		}
	})
}

// FitKeys is Fit for rows that are only looked up. It leaves out those that do
// not fit, which the target cannot have, and passes them to misfit if that is set.
func (f *Fitter) FitKeys(rows schema.Stream, misfit func(b *schema.Batch, row int)) schema.Stream {
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		for b, err := range rows {
			if err != nil {
				return err
			}
			bad := map[int]bool{}
			drop := func(b *schema.Batch, _ *column, row int, _ schema.Misfit) {
				if !bad[row] && misfit != nil {
					misfit(b, row)
				}
				bad[row] = true
			}
			f.fitFormerKeys(b, drop)
			f.fit(b, drop)
			if len(bad) > 0 {
				b.Keep(slices.DeleteFunc(schema.Sequence(b.Len()), func(row int) bool { return bad[row] }))
			}
			if err := emit(b); err != nil {
				return err
			}
		}
		return nil
	})
}

type refusal func(b *schema.Batch, c *column, row int, why schema.Misfit)

func (f *Fitter) refuse(b *schema.Batch, c *column, row int, why schema.Misfit) {
	if !f.Faults.Full() {
		f.Faults.Add(f.fault(b, c, row, why))
	}
}

func (f *Fitter) fault(b *schema.Batch, c *column, row int, why schema.Misfit) *report.Fault {
	return report.New(report.Code(why), "table", f.table, "column", c.to.Name, "key", b.Describe(f.keyNames, f.keyAt, row),
		"value", c.from.Show(b.Columns[c.at].Value(row)), "type", c.to.Type.String())
}

// FitEach fits one batch. Rejected rows stay in it.
func (f *Fitter) FitEach(b *schema.Batch, reject Reject) {
	f.fit(b, func(b *schema.Batch, c *column, row int, why schema.Misfit) { reject(row, f.fault(b, c, row, why)) })
}

// Columns returns those of the fitted batches.
func (f *Fitter) Columns() (columns []schema.Column) {
	for _, c := range f.columns {
		columns = append(columns, schema.Column{Name: c.to.Name, Type: c.As})
	}
	return columns
}

// ReadsBack reports whether the fitted values have the form in which they would be read from the target.
func (f *Fitter) ReadsBack() bool {
	return !slices.ContainsFunc(f.columns, func(c column) bool { return !sameForm(&c.As, &c.to.Type) || c.As.Unsigned != c.to.Type.Unsigned })
}

// fit replaces the batch's columns only at the end, so that faults show the values as they were sent.
func (f *Fitter) fit(b *schema.Batch, refuse refusal) {
	fitted := make([]schema.Vector, len(f.columns))
	for i := range f.columns {
		fitted[i] = f.fitColumn(b, &f.columns[i], refuse)
	}
	b.Columns = fitted
}

func (f *Fitter) fitColumn(b *schema.Batch, c *column, refuse refusal) schema.Vector {
	source := &b.Columns[c.at]
	if c.asIs && c.Guard == nil && c.allowed == nil && (!c.notNull || !slices.Contains(source.Marks, schema.Null)) &&
		(!c.from.IsText() || !slices.Contains(source.Marks, schema.EncodedText)) {
		return *source
	}
	// Sharing Data lets a value that needs no change keep its word.
	var out schema.Vector
	out.Reset(c.As)
	out.Marks, out.Words, out.Data, out.LOBs = slices.Clone(source.Marks), slices.Clone(source.Words), source.Data, source.LOBs
	for row, mark := range source.Marks {
		if mark == schema.Null {
			if c.notNull {
				refuse(b, c, row, schema.IsNull)
			}
			continue
		}
		sent := source.Value(row)
		value, misfit := f.fitValue(c, sent)
		switch {
		case misfit != schema.Fits:
			refuse(b, c, row, misfit)
			out.Set(row, schema.Value{})
		case value.Mark != sent.Mark || value.Word != sent.Word || mark != schema.Large && (!sameForm(&c.from, &c.As) || !bytes.Equal(value.Bytes, sent.Bytes)):
			out.Set(row, value)
		}
	}
	return out
}

func (f *Fitter) fitValue(c *column, sent schema.Value) (schema.Value, schema.Misfit) {
	value, misfit := sent, schema.Fits
	if sent.Mark == schema.EncodedText {
		value, misfit = c.fitEncoded(sent)
		if value.Mark == schema.EncodedText || misfit != schema.Fits {
			return value, misfit
		}
		sent = value
	}
	if c.allowed != nil {
		if value = c.applyRules(sent); value.Mark != sent.Mark || len(value.Bytes) != len(sent.Bytes) {
			f.Adjusted++
		}
		if value.Mark == schema.Null && c.notNull {
			return value, schema.IsNull
		} else if value.Mark == schema.Null {
			return value, schema.Fits
		}
	}
	if !c.asIs && (!c.typedAsIs || value.Mark != schema.Typed) {
		value, misfit = Convert(&c.from, &c.As, value, &f.buffer)
	}
	// Convert drops the mark of a document that has more types than its text shows.
	if misfit == schema.Fits && sent.Mark == schema.OddText && c.from.Kind == schema.JSON && c.As.Kind == schema.JSON && c.IdenticalGuard != nil {
		misfit = c.IdenticalGuard(sent)
	}
	mayRound := slices.Contains(c.allowed, schema.WouldRound)
	if c.Guard != nil && (misfit == schema.Fits || misfit == schema.WouldRound) {
		if refused := c.Guard(value); refused != schema.Fits {
			misfit = refused
		}
	}
	if misfit == schema.WouldRound && mayRound {
		f.Adjusted++
		return value, schema.Fits
	}
	return value, misfit
}

func (c *column) applyRules(v schema.Value) schema.Value {
	if holdsBlob(&c.from, v) && len(v.Bytes) == 0 && slices.Contains(c.allowed, schema.EmptyText) {
		return schema.Value{}
	}
	if v.Mark != schema.OddText && (v.Mark != schema.Typed || !c.from.IsText()) {
		return v
	}
	if slices.Contains(c.allowed, schema.HasNUL) && bytes.IndexByte(v.Bytes, 0) >= 0 {
		v.Bytes = bytes.ReplaceAll(v.Bytes, []byte{0}, nil)
	}
	if slices.Contains(c.allowed, schema.EmptyText) && len(v.Bytes) == 0 {
		return schema.Value{}
	}
	if slices.Contains(c.allowed, schema.ZeroDate) {
		if _, _, misfit := schema.ParseMoment(v.Bytes); misfit == schema.ZeroDate {
			return schema.Value{}
		}
	}
	return v
}
