package exporter

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/synch4go/synch/internal/fingerprint"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/schema"
)

// errKeyNotConvertible says that there is no telling what a stored key has become at the receivers.
var errKeyNotConvertible = errors.New("a stored key cannot be converted to the key's new type")

// keyConverter rewrites stored keys after a change of the key's types that keeps its [keyShape].
//
// A receiver may have kept the former type, or cast its column as the sender did. So a key that the cast
// changes is kept in both forms, and each is deleted unless the table still has it.
type keyConverter struct {
	from, to []schema.Type
	// scratch decodes one key of the former types, and encodes one of the new.
	scratch [2]*schema.Batch
	buffer  []byte
}

func getKeyTypes(t *schema.Table) (types []schema.Type) {
	for _, c := range t.Pick(t.Key) {
		types = append(types, c.Type)
	}
	return types
}

func newKeyConverter(from, to []schema.Type) *keyConverter {
	c := &keyConverter{from: from, to: to}
	for i := range c.scratch {
		c.scratch[i] = &schema.Batch{Columns: make([]schema.Vector, len(to))}
	}
	return c
}

// widenType returns the type to assume for a stored key whose type was not recorded: one that finds every doubtful value.
func widenType(t schema.Type) schema.Type {
	switch t.Kind {
	case schema.Int, schema.Float:
		t.Bits, t.Unsigned = 64, false
	case schema.Text:
		t.Padded = true
	case schema.Time, schema.Timestamp, schema.Instant:
		t.Scale = 6
	}
	return t
}

// planKeyConversion sets t.keyConverter if stored keys have to be rewritten. It reports false if that is impossible.
func (t *table) planKeyConversion(shape string) (convertible bool) {
	from, to := t.state.KeyTypes, getKeyTypes(t.sent)
	// Where types are loose, a change of the declaration changes no value.
	if t.state.Shape == shape || reflect.DeepEqual(from, to) || t.Table.LooseTypes {
		return true
	}
	isRecorded := from != nil
	if !isRecorded {
		for _, keyType := range to {
			from = append(from, widenType(keyType))
		}
	}
	stored, err := t.stored()
	if err != nil {
		return true // the comparison reports the damage
	}
	defer stored.Close()
	converter, changed := newKeyConverter(from, to), false
	err = stored.Scan(func(e *fingerprint.Entry) error {
		exact, cast, err := converter.convertKey(e.Key)
		changed = changed || !bytes.Equal(exact, e.Key) || !bytes.Equal(cast, e.Key)
		return err
	})
	if errors.Is(err, errKeyNotConvertible) || changed && !isRecorded {
		return false
	}
	if changed {
		t.keyConverter = converter
	}
	return true
}

// convertSet adds the entries of stored to converted, under their keys in the new types.
func (c *keyConverter) convertSet(stored, converted *fingerprint.Set) error {
	var entries fingerprint.Entries
	count := 0
	err := stored.Scan(func(e *fingerprint.Entry) error {
		exact, cast, err := c.convertKey(e.Key)
		if err != nil {
			return err
		}
		entry := *e
		entry.Key = cast
		entries.Add(&entry)
		if !bytes.Equal(exact, cast) {
			entry.Key, entry.Route = exact, route(slices.Clone(e.Route)).with(formerKey, nil)
			entries.Add(&entry)
		}
		count++
		if count%schema.BatchRows == 0 {
			return converted.Take(&entries)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return converted.Take(&entries)
}

// convertKey encodes a stored key in the new types: with its exact values, and as a cast leaves them.
func (c *keyConverter) convertKey(key []byte) (exact, cast []byte, err error) {
	decoded, encoded := c.scratch[0], c.scratch[1]
	for i := range c.to {
		decoded.Columns[i].Reset(c.from[i])
		encoded.Columns[i].Reset(c.to[i])
	}
	if err := decoded.AppendKey(key); err != nil {
		return nil, nil, err
	}
	for i := range c.to {
		exactValue, castValue, err := c.convertValue(&c.from[i], &c.to[i], decoded.Columns[i].Value(0))
		if err != nil {
			return nil, nil, err
		}
		encoded.Columns[i].Append(exactValue)
		encoded.Columns[i].Append(castValue)
	}
	columns := schema.Sequence(len(c.to))
	return encoded.Encode(nil, columns, 0), encoded.Encode(nil, columns, 1), nil
}

// convertValue is [keyConverter.convertKey] for one column. A number that the new type cannot hold becomes an odd value.
func (c *keyConverter) convertValue(from, to *schema.Type, v schema.Value) (exact, cast schema.Value, err error) {
	isOpaque := func(t *schema.Type) bool { return t.Kind == schema.Other || t.Kind == schema.JSON }
	switch {
	case v.Mark != schema.Typed && from.Native.Charset != to.Native.Charset:
		return v, v, errKeyNotConvertible // such text exists only in its own character set
	case v.Mark != schema.Typed || from.Identical(to):
		return v, v, nil
	case isOpaque(from) || isOpaque(to):
		return v, v, errKeyNotConvertible
	case from.IsText() && from.Padded && !to.Padded:
		return v, schema.BytesValue(bytes.TrimRight(v.Bytes, " ")), nil
	case from.IsText() || from.Kind == schema.Binary:
		return v, v, nil
	}
	cast, misfit := transform.Convert(from, to, v, &c.buffer)
	switch {
	case misfit == schema.Fits:
		return v, v, nil
	case from.Kind == schema.Float && misfit == schema.WouldRound:
		return schema.Value{Mark: schema.OddReal, Word: v.Word}, cast, nil
	case from.Kind == schema.Float:
		exact = schema.Value{Mark: schema.OddReal, Word: v.Word}
	case from.Kind == schema.Int && from.Unsigned && uint64(v.Word) > math.MaxInt64:
		exact = schema.Value{Mark: schema.OddText, Bytes: from.Format(nil, v)}
	case from.Kind == schema.Int:
		exact = schema.Value{Mark: schema.OddInt, Word: v.Word}
	default:
		// Engines differ in how they round decimals and times.
		return v, v, errKeyNotConvertible
	}
	return exact, exact, nil
}

// isFormerKey reports whether a tombstone is only the second form of another entry's key.
func isFormerKey(e fingerprint.Entry) bool {
	_, found := route(e.Route).fact(formerKey)
	return found
}
