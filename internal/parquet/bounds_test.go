package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/synch4go/synch/internal/testrows"
	"github.com/synch4go/synch/schema"
)

var packer, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))

var lob = make([]byte, 1<<20)

func forgePage(header format.PageHeader, content []byte) []byte {
	packed := packer.EncodeAll(content, nil)
	if header.CompressedPageSize = int32(len(packed)); header.UncompressedPageSize == 0 {
		header.UncompressedPageSize = int32(len(content))
	}
	head, _ := thrift.Marshal(&protocol, &header)
	return append(head, packed...)
}

func varints(numbers ...uint64) (text []byte) {
	for _, n := range numbers {
		text = binary.AppendUvarint(text, n)
	}
	return text
}

func sized(content []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(content))), content...)
}

func dataPage(rows int, encoding format.Encoding, content []byte) []byte {
	return forgePage(format.PageHeader{DataPageHeader: thrift.New(format.DataPageHeader{NumValues: int32(rows), Encoding: encoding})}, content)
}

// valuesPage has no NULLs.
func valuesPage(encoding format.Encoding, values []byte) []byte {
	const rows = schema.BatchRows
	return dataPage(rows, encoding, append(sized(varints(uint64(rows)<<1, 1)), values...))
}

func nullPage(rows int) []byte {
	return dataPage(rows, format.Plain, sized(varints(uint64(rows)<<1, 0)))
}

func repeated(value string) []byte {
	const rows = schema.BatchRows
	return append(forgePage(format.PageHeader{Type: format.DictionaryPage}, sized([]byte(value))), valuesPage(format.RLEDictionary, varints(1, uint64(rows)<<1, 0))...)
}

func decodePages(kind schema.Type, rows int, exact []int, pages []byte) (*schema.Batch, error) {
	b := schema.NewSmallBatch([]schema.Column{{Type: kind}})
	return b, Decode(b, append([]byte(magic), pages...), rows, exact, func([32]byte, bool) (schema.Value, error) { return schema.BytesValue(lob), nil })
}

func TestLiesCostLittle(t *testing.T) {
	const rows, huge = schema.BatchRows, 1<<31 - 1
	text, decimal := schema.Type{Kind: schema.Text}, schema.Type{Kind: schema.Decimal}
	deltas := func(numbers []int32) []byte { packed, _ := deltaCodec.EncodeInt32(nil, numbers); return packed }
	prefixes, suffixes := slices.Repeat([]int32{1 << 14}, rows), make([]int32, rows)
	prefixes[0], suffixes[0] = 0, 1<<14
	for name, c := range map[string]struct {
		kind     schema.Type
		exact    []int
		pages    []byte
		tooLarge bool
	}{
		"nested headers":       {kind: text, pages: bytes.Repeat([]byte{0xfc}, 16<<20)},
		"a stated bomb":        {kind: text, pages: forgePage(format.PageHeader{UncompressedPageSize: huge}, []byte{0}), tooLarge: true},
		"a hidden bomb":        {kind: text, pages: forgePage(format.PageHeader{UncompressedPageSize: 8}, make([]byte, 70<<20))},
		"a negative size":      {kind: text, pages: forgePage(format.PageHeader{UncompressedPageSize: -8}, []byte{0})},
		"endless levels":       {kind: text, pages: dataPage(rows, format.Plain, sized(bytes.Repeat(varints(1<<24, 1), 1000)))},
		"endless numbers":      {kind: schema.Int64, pages: valuesPage(format.DeltaBinaryPacked, varints(128, 4, huge, 0))},
		"endless dates":        {kind: schema.Type{Kind: schema.Date}, pages: valuesPage(format.DeltaBinaryPacked, varints(128, 4, huge, 0))},
		"endless lengths":      {kind: text, pages: valuesPage(format.DeltaLengthByteArray, varints(128, 4, huge, 0))},
		"endless suffixes":     {kind: text, pages: valuesPage(format.DeltaByteArray, append(deltas(prefixes), varints(128, 4, huge, 0)...))},
		"endless places":       {kind: text, pages: valuesPage(format.RLEDictionary, append([]byte{0}, bytes.Repeat(varints(1<<24), 100)...))},
		"repeated prefixes":    {kind: text, pages: valuesPage(format.DeltaByteArray, slices.Concat(deltas(prefixes), deltas(suffixes), make([]byte, 1<<14))), tooLarge: true},
		"a repeated value":     {kind: text, pages: repeated(strings.Repeat("x", 1<<20)), tooLarge: true},
		"a repeated LOB":       {kind: text, exact: []int{0}, pages: append(nullPage(rows), repeated("T:"+strings.Repeat("0", 64))...), tooLarge: true},
		"an exponent":          {kind: decimal, pages: repeated("1e99999")},
		"an exact exponent":    {kind: decimal, exact: []int{0}, pages: append(nullPage(rows), repeated("v:1e6000")...)},
		"a decimal with a tab": {kind: decimal, pages: repeated("1\t2")},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decodePages(c.kind, rows, c.exact, c.pages)
		runtime.ReadMemStats(&after)
		// Growing a buffer up to the limit allocates about five times as much.
		if spent := after.TotalAlloc - before.TotalAlloc; err == nil || errors.Is(err, ErrTooLarge) != c.tooLarge || spent > 6*MaxBytes {
			t.Errorf("%s: %v, after %d MiB", name, err, spent>>20)
		}
	}
	if _, err := decodePages(decimal, rows, nil, repeated("-1.5")); err != nil {
		t.Errorf("pages without a lie: %v", err)
	}
}

func fuzzPages(kind uint8, rows uint16, exact []int, pages []byte) {
	if b, err := decodePages(testrows.Types[int(kind)%len(testrows.Types)], int(rows)+1, exact, pages); err == nil {
		for row := range min(b.Len(), 200) {
			b.Describe([]string{"c"}, []int{0}, row)
		}
	}
}

// seeds visits a file of each type, with one row or enough for a dictionary.
func seeds(f *testing.F, visit func(kind uint8, rows uint16, pages []byte)) {
	for i, kind := range testrows.Types {
		for _, rows := range []int{3, 600} {
			b := schema.NewSmallBatch([]schema.Column{{Type: kind}})
			for row := range rows {
				value, misfit := kind.Parse(fmt.Append(nil, "100", row%7))
				if misfit != schema.Fits {
					value = schema.Value{Mark: schema.OddInt, Word: 1}
				}
				b.Columns[0].Append(value)
			}
			file, _, err := Encode(nil, []string{"c"}, b)
			if err != nil {
				f.Fatal(err)
			}
			visit(uint8(i), uint16(rows-1), file[len(magic):])
		}
	}
}

func FuzzFile(f *testing.F) {
	seeds(f, func(kind uint8, rows uint16, pages []byte) { f.Add(kind, rows, true, pages) })
	f.Fuzz(func(_ *testing.T, kind uint8, rows uint16, hasExact bool, pages []byte) {
		fuzzPages(kind, rows, map[bool][]int{true: {0}}[hasExact], pages)
	})
}

// FuzzPage changes a page before it is compressed, and so reaches the encodings.
func FuzzPage(f *testing.F) {
	seeds(f, func(kind uint8, rows uint16, pages []byte) {
		d := decoders.Get().(*decoder)
		for d.rest, d.used = pages, (usage{}); !bytes.HasPrefix(d.rest, []byte{0x15, 0x04, 0x19}); { // the footer
			header, err := d.readPage()
			if err != nil {
				f.Fatal(err)
			}
			f.Add(kind, rows, uint8(header.DataPageHeader.V.Encoding), slices.Clone(d.page))
		}
		decoders.Put(d)
	})
	dictionary := forgePage(format.PageHeader{Type: format.DictionaryPage}, bytes.Repeat(sized([]byte("i:1")), 8))
	f.Fuzz(func(_ *testing.T, kind uint8, rows uint16, encoding uint8, content []byte) {
		pages := slices.Concat(dictionary, dataPage(int(rows)+1, format.Encoding(encoding), content))
		fuzzPages(kind, rows, nil, pages)
		fuzzPages(kind, rows, []int{0}, append(nullPage(int(rows)+1), pages...))
	})
}
