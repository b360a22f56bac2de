package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/synch4go/synch/schema"
)

var errShape = errors.New("the pages are not those of the listed columns and rows")

// Resolve returns the value that a file refers to by its SHA-256.
type Resolve func(digest [32]byte, text bool) (schema.Value, error)

type decoder struct {
	scratch
	zstd       *zstd.Decoder
	dictionary []int64
	prefixes   []int32
	exact      schema.Vector

	rest []byte
	used usage
}

var decoders = sync.Pool{New: func() any {
	d := new(decoder)
	// The options are valid, so there is no error.
	d.zstd, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	return d
}}

// Decode reads a file that [Encode] wrote into b, which is empty and has the columns' types.
func Decode(b *schema.Batch, file []byte, rows int, exact []int, resolve Resolve) (err error) {
	d := decoders.Get().(*decoder)
	defer func() {
		// The encodings index their input without checking it.
		if r := recover(); r != nil {
			err = fmt.Errorf("malformed page: %v", r)
		}
		d.rest = nil
		decoders.Put(d)
	}()
	var found bool
	if d.rest, found = bytes.CutPrefix(slices.Clip(file), []byte(magic)); !found {
		return errShape
	}
	d.used = usage{}
	for i := range b.Columns {
		v := &b.Columns[i]
		if err := d.column(v, rows); err != nil {
			return err
		}
		if v.Type.Kind == schema.Decimal && physical(&v.Type) == format.ByteArray &&
			slices.ContainsFunc(d.words, func(span int64) bool { return !plainDecimal(v.Spanned(span)) }) {
			return errors.New("a decimal is not plain digits")
		}
		if !slices.Contains(exact, i) {
			continue
		}
		d.exact.Reset(schema.Type{Kind: schema.Binary})
		if err := d.column(&d.exact, rows); err != nil {
			return err
		}
		if err := d.mergeExact(v, resolve); err != nil {
			return err
		}
	}
	return nil
}

// readPage decompresses the next page into d.page.
func (d *decoder) readPage() (header format.PageHeader, err error) {
	reader := protocol.NewReaderFromBytes(d.rest[:min(len(d.rest), maxPageHeader)])
	if err := thrift.NewDecoder(reader).Decode(&header); err != nil {
		return header, err
	}
	packed := d.rest[reader.BytesRead():][:header.CompressedPageSize]
	d.rest = d.rest[reader.BytesRead()+len(packed):]
	size := int(header.UncompressedPageSize)
	if size < 0 {
		return header, errShape
	}
	if d.used.pages += int64(size); d.used.err() != nil {
		return header, ErrTooLarge
	}
	// zstd writes fastest with some room to spare.
	d.page, err = d.zstd.DecodeAll(packed, slices.Grow(d.page[:0], size+64))
	if err == nil && len(d.page) != size {
		err = errShape
	}
	return header, err
}

func (d *decoder) column(v *schema.Vector, rows int) error {
	header, err := d.readPage()
	d.dictionary = d.dictionary[:0]
	if err == nil && header.Type == format.DictionaryPage {
		d.readDictionary(v)
		header, err = d.readPage()
	}
	if err != nil {
		return err
	}
	size := int(binary.LittleEndian.Uint32(d.page))
	if size > len(d.page)-4 || !runsFit(d.page[4:4+size], 1, rows) {
		return errShape
	}
	if d.levels, err = levelCodec.DecodeLevels(d.levels, d.page[4:4+size]); err != nil {
		return err
	}
	if len(d.levels) < rows || int(header.DataPageHeader.V.NumValues) != rows {
		return errShape
	}
	d.levels = d.levels[:rows]
	present := bytes.Count(d.levels, []byte{1})
	d.words = d.words[:0]
	if present > 0 {
		if err := d.values(v, header.DataPageHeader.V.Encoding, d.page[4+size:], present); err != nil {
			return err
		}
	}
	if len(d.words) != present {
		return errShape
	}
	v.Marks, v.Words = slices.Grow(v.Marks, rows)[:rows], slices.Grow(v.Words, rows)[:rows]
	next := 0
	for row, level := range d.levels {
		if level == 1 {
			v.Marks[row], v.Words[row] = schema.Typed, d.words[next]
			next++
		} else {
			v.Marks[row], v.Words[row] = schema.Null, 0
		}
	}
	return nil
}

func (d *decoder) readDictionary(v *schema.Vector) {
	for rest := d.page; len(rest) > 0 && len(d.dictionary) < schema.BatchRows; {
		size := int(binary.LittleEndian.Uint32(rest))
		d.dictionary = append(d.dictionary, schema.Span(len(v.Data), size))
		v.Data = append(v.Data, rest[4:len(rest):len(rest)][:size]...)
		rest = rest[4+size:]
	}
}

// values fills d.words, and v.Data for the types that are held as bytes.
func (d *decoder) values(v *schema.Vector, encoding format.Encoding, src []byte, count int) (err error) {
	switch physical(&v.Type) {
	case format.Boolean:
		for i := range count {
			d.words = append(d.words, int64(src[i/8]>>(i%8)&1))
		}
	case format.Int32:
		d.small, _, err = readDeltas(d.small, src, count)
		for _, n := range d.small {
			d.words = append(d.words, int64(n))
		}
	case format.Int64:
		if _, ok := skipDeltas(src, 64, count); !ok {
			return errShape
		}
		d.words, err = deltaCodec.DecodeInt64(d.words, src)
	case format.Float:
		if len(src) != count*4 {
			return errShape
		}
		d.floats, err = splitCodec.DecodeFloat(d.floats, src)
		for _, f := range d.floats {
			d.words = append(d.words, schema.FloatWord(float64(f)))
		}
	case format.Double:
		if len(src) != count*8 {
			return errShape
		}
		d.doubles, err = splitCodec.DecodeDouble(d.doubles, src)
		for _, f := range d.doubles {
			d.words = append(d.words, schema.FloatWord(f))
		}
	case format.FixedLenByteArray:
		if len(src) != count*fixedSize {
			return errShape
		}
		for value := range slices.Chunk(src, fixedSize) {
			start := len(v.Data)
			if v.Type.Kind == schema.UUID {
				v.Data = append(v.Data, value...)
			} else {
				v.Data = appendWideText(v.Data, value, v.Type.Scale)
			}
			d.words = append(d.words, schema.Span(start, len(v.Data)-start))
		}
	default:
		return d.byteArrays(v, encoding, src, count)
	}
	return err
}

func (d *decoder) byteArrays(v *schema.Vector, encoding format.Encoding, src []byte, count int) (err error) {
	switch encoding {
	case format.RLEDictionary:
		if len(src) == 0 || !runsFit(src[1:], uint64(src[0]), count) {
			return errShape
		}
		if d.small, err = dictionaryCodec.DecodeInt32(d.small, src); err != nil || len(d.small) < count {
			return errShape
		}
		for _, place := range d.small[:count] {
			d.words = append(d.words, d.dictionary[place])
		}
		d.used.values += spanned(d.words)
		return d.used.err()
	case format.DeltaByteArray:
		var size int64
		if size, err = d.prefixedSize(src, count); err != nil {
			return err
		} else if d.used.values+size > MaxBytes {
			return ErrTooLarge
		}
		v.Data, d.offsets, err = prefixCodec.DecodeByteArray(v.Data, src, d.offsets)
	case format.DeltaLengthByteArray:
		if _, ok := skipDeltas(src, 32, count); !ok {
			return errShape
		}
		v.Data, d.offsets, err = lengthCodec.DecodeByteArray(v.Data, src, d.offsets)
	default:
		return errShape
	}
	for i := 1; i < len(d.offsets); i++ {
		if d.offsets[i] < d.offsets[i-1] || int(d.offsets[i]) > len(v.Data) {
			return errShape
		}
		d.words = append(d.words, schema.Span(int(d.offsets[i-1]), int(d.offsets[i]-d.offsets[i-1])))
	}
	d.used.values += spanned(d.words)
	return cmp.Or(err, d.used.err())
}

func (d *decoder) mergeExact(v *schema.Vector, resolve Resolve) error {
	for row, mark := range d.exact.Marks {
		if mark == schema.Null {
			continue
		}
		tagged := d.exact.Bytes(row)
		value, err := readExact(&v.Type, tagged[0], tagged[2:], resolve)
		if err != nil {
			return err
		}
		if tagged[0] == tagTextLOB || tagged[0] == tagBytesLOB {
			d.used.values += int64(len(value.Bytes))
		}
		if err := d.used.err(); err != nil {
			return err
		}
		v.Set(row, value)
	}
	return nil
}

func readExact(t *schema.Type, tag byte, text []byte, resolve Resolve) (schema.Value, error) {
	switch tag {
	case tagInt:
		word, err := strconv.ParseInt(string(text), 10, 64)
		return schema.Value{Mark: schema.OddInt, Word: word}, err
	case tagReal:
		f, err := strconv.ParseFloat(string(text), 64)
		return schema.Value{Mark: schema.OddReal, Word: schema.FloatWord(f)}, err
	case tagText:
		return schema.Value{Mark: schema.OddText, Bytes: text}, nil
	case tagBlob:
		return schema.Value{Mark: schema.OddBlob, Bytes: text}, nil
	case tagEncoded:
		_, valid := schema.ParseEncoded(text)
		if valid && t.IsText() {
			return schema.Value{Mark: schema.EncodedText, Bytes: text}, nil
		}
	case tagTyped:
		if t.IsText() {
			return schema.BytesValue(text), nil
		}
		if t.Kind != schema.Time {
			break
		}
		if value, misfit := t.Parse(text); misfit == schema.Fits {
			return value, nil
		}
	case tagTextLOB, tagBytesLOB:
		var digest [32]byte
		if n, err := hex.Decode(digest[:], text); err != nil || n != len(digest) {
			return schema.Value{}, errShape
		}
		value, err := resolve(digest, tag == tagTextLOB)
		if value.Mark != schema.Large {
			value.Mark = t.MarkOfBytes(tag == tagTextLOB)
		}
		return value, err
	}
	return schema.Value{}, errShape
}
