// Package parquet turns one batch into one Parquet file and back.
//
// It drives parquet-go's encodings directly, one page per column, because a
// batch is already in columns and the library's row and value layers cost more
// than the encoding does. It reads only files of the shape that it writes.
package parquet

import (
	"encoding/binary"
	"math/big"
	"math/bits"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/synch4go/synch/schema"
)

const (
	magic = "PAR1"
	// Both UUIDs and wide decimals take 16 bytes.
	fixedSize     = 16
	widestDecimal = 38
)

// The first byte of a value in an exact column says what follows its colon.
const (
	tagInt      = 'i'
	tagReal     = 'r'
	tagText     = 't'
	tagBlob     = 'b'
	tagEncoded  = 'e'
	tagTyped    = 'v' // the canonical text of a value that the Parquet type cannot hold
	tagTextLOB  = 'T' // the SHA-256, in hex, of a value that is stored beside the file
	tagBytesLOB = 'B'
)

func physical(t *schema.Type) format.Type {
	switch {
	case t.Kind == schema.Bool:
		return format.Boolean
	case t.Kind == schema.Date:
		return format.Int32
	case t.Kind == schema.Float && t.Bits == 32:
		return format.Float
	case t.Kind == schema.Float:
		return format.Double
	case t.InWord():
		return format.Int64
	case t.Kind == schema.UUID, t.Kind == schema.Decimal && t.Precision > 0 && t.Precision <= widestDecimal:
		return format.FixedLenByteArray
	}
	return format.ByteArray
}

func element(name string, t *schema.Type) format.SchemaElement {
	e := format.SchemaElement{Name: name, Type: thrift.New(physical(t)), RepetitionType: thrift.New(format.Optional)}
	micros := format.TimeUnit{Value: &format.MicroSeconds{}}
	if e.Type.V == format.FixedLenByteArray {
		e.TypeLength = thrift.New[int32](fixedSize)
	}
	switch {
	case t.Kind == schema.Int:
		e.LogicalType.Value = &format.IntType{BitWidth: 64, IsSigned: !t.Unsigned}
	case t.Kind == schema.Decimal && e.Type.V != format.ByteArray:
		e.LogicalType.Value = &format.DecimalType{Scale: int32(t.Scale), Precision: int32(t.Precision)}
		e.ConvertedType = thrift.New(deprecated.Decimal)
		e.Scale, e.Precision = thrift.New(int32(t.Scale)), thrift.New(int32(t.Precision))
	case t.Kind == schema.Date:
		e.LogicalType.Value, e.ConvertedType = &format.DateType{}, thrift.New(deprecated.Date)
	case t.Kind == schema.Time:
		e.LogicalType.Value = &format.TimeType{Unit: micros}
	case t.Kind == schema.Timestamp || t.Kind == schema.Instant:
		e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: t.Kind == schema.Instant, Unit: micros}
	case t.Kind == schema.UUID:
		e.LogicalType.Value = &format.UUIDType{}
	case t.IsText() || t.Kind == schema.Decimal:
		e.LogicalType.Value, e.ConvertedType = &format.StringType{}, thrift.New(deprecated.UTF8)
	}
	return e
}

// appendWide appends a decimal's digits as a big-endian 128-bit two's complement.
// The text has exactly as many digits after the point as the type's scale.
func appendWide(dst, text []byte) []byte {
	var high, low uint64
	for _, c := range text {
		if c >= '0' {
			carry, product := bits.Mul64(low, 10)
			var overflow uint64
			low, overflow = bits.Add64(product, uint64(c-'0'), 0)
			high = high*10 + carry + overflow
		}
	}
	if text[0] == '-' {
		high, low = negate(high, low)
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, high), low)
}

func negate(high, low uint64) (uint64, uint64) {
	low, carry := bits.Add64(^low, 1, 0)
	return ^high + carry, low
}

// appendWideText is the inverse of appendWide.
func appendWideText(dst, wide []byte, scale int) []byte {
	high, low := binary.BigEndian.Uint64(wide), binary.BigEndian.Uint64(wide[8:])
	if int64(high) < 0 {
		high, low = negate(high, low)
		dst = append(dst, '-')
	}
	var magnitude [fixedSize]byte
	binary.BigEndian.PutUint64(magnitude[:], high)
	binary.BigEndian.PutUint64(magnitude[8:], low)
	digits := new(big.Int).SetBytes(magnitude[:]).String()
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	dst = append(dst, digits[:len(digits)-scale]...)
	if scale > 0 {
		dst = append(append(dst, '.'), digits[len(digits)-scale:]...)
	}
	return dst
}
