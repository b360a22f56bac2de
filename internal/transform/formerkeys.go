package transform

import (
	"github.com/synch4go/synch/schema"
)

// fitFormerKeys checks the values that an identical column type would let through unconverted.
// A deleted key can date from before the sender narrowed the type, and then need not fit it.
func (f *Fitter) fitFormerKeys(b *schema.Batch, refuse refusal) {
	for i := range f.columns {
		c := &f.columns[i]
		values := &b.Columns[c.at]
		for row := 0; c.asIs && !f.looseTypes && row < b.Len(); row++ {
			value := values.Value(row)
			if !mayExceedType(&c.from, value) {
				continue
			}
			converted, misfit := Convert(&c.from, &c.from, value, &f.buffer)
			switch misfit {
			case schema.OutOfRange, schema.WouldRound, schema.TooLong, schema.NoLabel:
				refuse(b, c, row, misfit)
			case schema.Fits:
				if value.Mark != schema.Typed {
					values.Set(row, converted)
				}
			default:
			}
		}
	}
}

func mayExceedType(t *schema.Type, v schema.Value) bool {
	if v.Mark != schema.Typed {
		return v.Mark != schema.Null && (t.Kind == schema.Int || t.Kind == schema.Float)
	}
	return len(v.Bytes) > 0 && (t.Kind == schema.Enum || t.Length > 0 && int64(len(v.Bytes)) > t.Length)
}
