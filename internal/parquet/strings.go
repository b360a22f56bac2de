package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/synch4go/synch/schema"
)

// sampleSize is how many values decide on a column's encoding.
const sampleSize = 512

// byteArrays picks the encoding that leaves zstd, the dearest step, least to do.
func (e *encoder) byteArrays(v *schema.Vector, chunk *format.ColumnMetaData) format.Encoding {
	if e.index(v) {
		chunk.DictionaryPageOffset = int64(len(e.file))
		chunk.Encoding = append(chunk.Encoding, format.Plain)
		e.writePage(chunk, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(
			format.DictionaryPageHeader{NumValues: int32(len(e.dictionary)), Encoding: format.Plain})})
		e.encoded = e.check(dictionaryCodec.EncodeInt32(e.encoded, e.small))
		return format.RLEDictionary
	}
	data := e.contiguous(v)
	if e.sharesPrefixes(v) {
		e.encoded = e.check(prefixCodec.EncodeByteArray(e.encoded, data, e.offsets))
		return format.DeltaByteArray
	}
	e.encoded = e.check(lengthCodec.EncodeByteArray(e.encoded, data, e.offsets))
	return format.DeltaLengthByteArray
}

// index builds a dictionary in e.page and each value's place in e.small. It
// gives up as soon as the values prove too varied.
func (e *encoder) index(v *schema.Vector) bool {
	if len(e.words) < sampleSize {
		return false
	}
	clear(e.dictionary)
	e.page, e.small = e.page[:0], e.small[:0]
	for i, span := range e.words {
		value := v.Spanned(span)
		place, known := e.dictionary[string(value)]
		if !known {
			if len(e.dictionary) > sampleSize/2+i/16 {
				return false
			}
			place = int32(len(e.dictionary))
			e.dictionary[string(value)] = place
			e.page = append(binary.LittleEndian.AppendUint32(e.page, uint32(len(value))), value...)
		}
		e.small = append(e.small, place)
	}
	return true
}

// contiguous returns the values end to end and fills e.offsets. They usually lie so already.
func (e *encoder) contiguous(v *schema.Vector) []byte {
	e.offsets = append(e.offsets[:0], 0)
	end, inPlace := uint32(0), true
	for _, span := range e.words {
		inPlace = inPlace && uint32(span>>32) == end
		end += uint32(span)
		e.offsets = append(e.offsets, end)
	}
	if inPlace {
		return v.Data[:end]
	}
	e.data = e.data[:0]
	for _, span := range e.words {
		e.data = append(e.data, v.Spanned(span)...)
	}
	return e.data
}

func (e *encoder) sharesPrefixes(v *schema.Vector) bool {
	shared, total := 0, 0
	for i := 1; i < min(len(e.words), sampleSize); i++ {
		previous, value := v.Spanned(e.words[i-1]), v.Spanned(e.words[i])
		n := 0
		for n < len(previous) && n < len(value) && previous[n] == value[n] {
			n++
		}
		shared, total = shared+n, total+len(value)
	}
	return shared > total/2
}
