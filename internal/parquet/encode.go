package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/synch4go/synch/schema"
)

var (
	levelCodec      = rle.Encoding{BitWidth: 1}
	dictionaryCodec rle.DictionaryEncoding
	deltaCodec      delta.BinaryPackedEncoding
	lengthCodec     delta.LengthByteArrayEncoding
	prefixCodec     delta.ByteArrayEncoding
	splitCodec      bytestreamsplit.Encoding
	protocol        thrift.CompactProtocol
)

// scratch holds one column's present values, in the forms that the encodings take.
type scratch struct {
	levels  []uint8
	words   []int64
	small   []int32
	doubles []float64
	floats  []float32
	data    []byte
	offsets []uint32
	page    []byte
}

type encoder struct {
	scratch
	zstd            *zstd.Encoder
	encoded, packed []byte
	dictionary      map[string]int32
	exact           schema.Vector

	file   []byte
	footer format.FileMetaData
	used   usage
	err    error
}

var encoders = sync.Pool{New: func() any {
	e := &encoder{dictionary: map[string]int32{}}
	// The entry's SHA-256 makes zstd's own checksum redundant. The options are valid, so there is no error.
	e.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
	return e
}}

// Encode appends the batch to dst[:0] as a Parquet file. Values that a column's
// Parquet type cannot hold go in an exact column after it; the result lists the
// columns that have one. LOBs are written as references.
func Encode(dst []byte, names []string, b *schema.Batch) (file []byte, exact []int, err error) {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.file, e.used, e.err = dst[:0], usage{}, nil
	e.file = append(e.file, magic...)
	rows := int64(b.Len())
	e.footer = format.FileMetaData{Version: 2, NumRows: rows, CreatedBy: "synch",
		Schema: []format.SchemaElement{{Name: "row"}}, RowGroups: []format.RowGroup{{NumRows: rows}}}
	for i := range b.Columns {
		v := &b.Columns[i]
		if complete := e.column(names[i], v); !complete {
			name := names[i] + "#exact"
			for slices.Contains(names, name) {
				name += "#"
			}
			e.gatherExact(v)
			e.column(name, &e.exact)
			exact = append(exact, i)
		}
	}
	e.footer.Schema[0].NumChildren = thrift.New(int32(len(e.footer.Schema) - 1))
	footer := e.check(thrift.Marshal(&protocol, &e.footer))
	file = append(binary.LittleEndian.AppendUint32(append(e.file, footer...), uint32(len(footer))), magic...)
	e.file = nil
	if len(file) > MaxBytes {
		return file, exact, ErrTooLarge
	}
	return file, exact, errors.Join(e.err, e.used.err())
}

func (e *encoder) check(b []byte, err error) []byte {
	e.err = errors.Join(e.err, err)
	return b
}

// column writes the values that the Parquet type holds, and reports whether those are all.
func (e *encoder) column(name string, v *schema.Vector) (complete bool) {
	complete = e.gather(v)
	chunk := format.ColumnMetaData{Type: physical(&v.Type), PathInSchema: []string{name}, Codec: format.Zstd,
		NumValues: int64(len(v.Marks)), Encoding: []format.Encoding{format.RLE}}
	start := len(e.file)

	var encoding format.Encoding
	switch chunk.Type {
	case format.ByteArray:
		e.used.values += spanned(e.words)
		encoding = e.byteArrays(v, &chunk)
	case format.FixedLenByteArray:
		encoding = e.fixed(v)
	default:
		encoding = e.numbers(chunk.Type)
	}
	e.packed = e.check(levelCodec.EncodeLevels(e.packed, e.levels))
	e.page = binary.LittleEndian.AppendUint32(e.page[:0], uint32(len(e.packed)))
	e.page = append(append(e.page, e.packed...), e.encoded...)
	chunk.DataPageOffset = int64(len(e.file))
	chunk.Encoding = append(chunk.Encoding, encoding)
	e.writePage(&chunk, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(len(v.Marks)), Encoding: encoding,
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})})

	chunk.TotalCompressedSize = int64(len(e.file) - start)
	group := &e.footer.RowGroups[0]
	group.TotalByteSize += chunk.TotalUncompressedSize
	group.Columns = append(group.Columns, format.ColumnChunk{MetaData: chunk})
	e.footer.Schema = append(e.footer.Schema, element(name, &v.Type))
	return complete
}

// gather fills levels, and words with the words of the rows that are present.
func (e *encoder) gather(v *schema.Vector) (complete bool) {
	levels := slices.Grow(e.levels[:0], len(v.Marks))[:len(v.Marks)]
	words := slices.Grow(e.words[:0], len(v.Marks))[:len(v.Marks)]
	// Readers refuse a whole file for one time past midnight or one string that is not UTF-8.
	picky := v.Type.Kind == schema.Time || v.Type.IsText() && !v.ValidUTF8
	present := 0
	complete = true
	for row, mark := range v.Marks {
		if mark == schema.Typed && (!picky || isLegal(v, row)) {
			levels[row], words[present] = 1, v.Words[row]
			present++
		} else {
			levels[row], complete = 0, complete && mark == schema.Null
		}
	}
	e.levels, e.words = levels, words[:present]
	return complete
}

func isLegal(v *schema.Vector, row int) bool {
	if v.Type.Kind == schema.Time {
		return v.Words[row] >= 0 && v.Words[row] < schema.Day
	}
	return utf8.Valid(v.Bytes(row))
}

// gatherExact fills e.exact with the values that the last gather left out.
func (e *encoder) gatherExact(v *schema.Vector) {
	tags := [...]byte{schema.Typed: tagTyped, schema.OddInt: tagInt, schema.OddReal: tagReal, schema.OddText: tagText, schema.OddBlob: tagBlob}
	e.exact.Reset(schema.Type{Kind: schema.Binary})
	for row, mark := range v.Marks {
		value := v.Value(row)
		if mark == schema.Large && value.LOB.Size <= schema.InlineLimit {
			e.used.values += value.LOB.Size // a reader holds it in memory
		}
		switch {
		case mark == schema.Null || e.levels[row] == 1:
			e.exact.AppendWord(schema.Null, 0)
			continue
		case mark == schema.Large && value.LOB.Text:
			e.data = hex.AppendEncode(append(e.data[:0], tagTextLOB, ':'), value.LOB.Digest[:])
		case mark == schema.Large:
			e.data = hex.AppendEncode(append(e.data[:0], tagBytesLOB, ':'), value.LOB.Digest[:])
		case mark == schema.EncodedText:
			e.data = append(append(e.data[:0], tagEncoded, ':'), value.Bytes...)
		default:
			e.data = v.Type.Format(append(e.data[:0], tags[mark], ':'), value)
		}
		e.exact.AppendBytes(schema.Typed, e.data)
	}
}

func (e *encoder) numbers(kind format.Type) format.Encoding {
	switch kind {
	case format.Boolean:
		e.encoded = append(e.encoded[:0], make([]byte, (len(e.words)+7)/8)...)
		for i, word := range e.words {
			e.encoded[i/8] |= byte(word&1) << (i % 8)
		}
		return format.Plain
	case format.Float:
		e.floats = e.floats[:0]
		for _, word := range e.words {
			e.floats = append(e.floats, float32(math.Float64frombits(uint64(word))))
		}
		e.encoded = e.check(splitCodec.EncodeFloat(e.encoded, e.floats))
		return format.ByteStreamSplit
	case format.Double:
		e.doubles = e.doubles[:0]
		for _, word := range e.words {
			e.doubles = append(e.doubles, math.Float64frombits(uint64(word)))
		}
		e.encoded = e.check(splitCodec.EncodeDouble(e.encoded, e.doubles))
		return format.ByteStreamSplit
	case format.Int32:
		e.small = e.small[:0]
		for _, word := range e.words {
			e.small = append(e.small, int32(word))
		}
		e.encoded = e.check(deltaCodec.EncodeInt32(e.encoded, e.small))
	default:
		e.encoded = e.check(deltaCodec.EncodeInt64(e.encoded, e.words))
	}
	return format.DeltaBinaryPacked
}

func (e *encoder) fixed(v *schema.Vector) format.Encoding {
	e.encoded = e.encoded[:0]
	for _, span := range e.words {
		if v.Type.Kind == schema.UUID {
			e.encoded = append(e.encoded, v.Spanned(span)...)
		} else {
			e.encoded = appendWide(e.encoded, v.Spanned(span))
		}
	}
	return format.Plain
}

// writePage compresses e.page and appends it to the file.
func (e *encoder) writePage(chunk *format.ColumnMetaData, header format.PageHeader) {
	e.used.pages += int64(len(e.page))
	e.packed = e.zstd.EncodeAll(e.page, e.packed[:0])
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(e.page)), int32(len(e.packed))
	head := e.check(thrift.Marshal(&protocol, &header))
	e.file = append(append(e.file, head...), e.packed...)
	chunk.TotalUncompressedSize += int64(len(head) + len(e.page))
}
