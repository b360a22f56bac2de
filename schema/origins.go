package schema

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Ledger is the table in which a receiver records the bundles that it has applied.
var Ledger = Name{Table: "synch_ledger"}

const originsPrefix = "synch_origin_"

// Loads is the table in which a site's database remembers its loads.
var Loads = Name{Table: "synch_load"}

// IsOwn reports whether a table is one of Synch's, which no feed sends and no sender writes.
func (n Name) IsOwn() bool {
	name := strings.ToLower(n.Table)
	return name == Ledger.Table || name == Loads.Table || name == LargeObjects.Table || strings.HasPrefix(name, originsPrefix)
}

// Origins names the table that says where the rows of a table came from, if
// the newer version of a row wins there. It has that table's key, and [OriginColumns].
func (n Name) Origins() Name {
	return Name{Table: fmt.Sprintf("%s%.6x", originsPrefix, sha256.Sum256([]byte(n.String())))}
}

// ResendColumn is the one of [OriginColumns] that [UnpackResend] reads.
const ResendColumn = "synch_resend"

// OriginColumns are the fields of an [Origin].
var OriginColumns = []Column{
	{Name: "synch_site", Type: Type{Kind: Text, Length: 40}}, {Name: "synch_stamp", Type: Int64},
	{Name: "synch_local_stamp", Type: Int64}, {Name: PrintColumn, Type: Int64}, {Name: ResendColumn, Type: Int64},
	{Name: "synch_writers", Type: Type{Kind: Text, Length: 41 * mostWriters}},
}

// mostWriters is how many of the sites that last sent a version of a row are remembered.
const mostWriters = 20

// NoStamp stands for a stamp that is missing. It is older than any other.
const NoStamp = -1 << 62

// RetractedStamp in a seen row limits its delete to the sender's own version. See docs/format.md.
const RetractedStamp = NoStamp - 1

// resendBits is the width of [Origin.Resend] in synch_resend, which has [Origin.InsertCount] in the bits above.
const resendBits = 52

// UnpackResend splits a value of the column synch_resend.
func UnpackResend(packed int64) (resend, insertCount int64) {
	return packed & (1<<resendBits - 1), packed >> resendBits
}

// Origin describes the last version of a row that came from another site.
type Origin struct {
	// Site is empty if no version did.
	Site string
	// Stamp is the version's, in microseconds. LocalStamp is what a trigger here made of it.
	Stamp, LocalStamp int64
	// Print is the [Batch.Print] of the row once it was written, or zero if Site deleted it.
	Print int64
	// Resend is changed to have the row sent again.
	Resend int64
	// InsertCount counts the imports that found the row absent and inserted it. It wraps around, so only equality has a meaning.
	// It tells an export whether a version that it sent was deleted, or was overwritten by an import.
	InsertCount int64
	// Writers names, with spaces between, the sites that sent a version, whether it won or not.
	// They have the row without ever having been sent it, and so are due its delete.
	Writers string
}

// NoOrigin is that of a row which no other site has sent.
var NoOrigin = Origin{Stamp: NoStamp, LocalStamp: NoStamp}

// WrittenBy returns the origin with a site as its latest writer.
func (o Origin) WrittenBy(site string) Origin {
	sites := append(slices.DeleteFunc(strings.Fields(o.Writers), func(writer string) bool { return writer == site }), site)
	o.Writers = strings.Join(sites[max(0, len(sites)-mostWriters):], " ")
	return o
}

// OriginAt reads an Origin from the columns that start at a place.
func (b *Batch) OriginAt(first, row int) Origin {
	v := b.Columns[first:]
	if v[0].Marks[row] == Null {
		return NoOrigin
	}
	resend, insertCount := UnpackResend(v[4].Words[row])
	return Origin{Site: string(v[0].Bytes(row)), Stamp: UpgradeMicros(v[1].Words[row]), LocalStamp: UpgradeMicros(v[2].Words[row]),
		Print: v[3].Words[row], Resend: resend, InsertCount: insertCount, Writers: string(v[5].Bytes(row))}
}

// AppendOrigin adds an Origin to the columns that start at a place.
func (b *Batch) AppendOrigin(first int, o Origin) {
	b.Columns[first].AppendBytes(Typed, []byte(o.Site))
	for i, word := range [...]int64{o.Stamp, o.LocalStamp, o.Print, o.InsertCount<<resendBits | o.Resend} {
		b.Columns[first+1+i].AppendWord(Typed, word)
	}
	b.Columns[first+5].AppendBytes(Typed, []byte(o.Writers))
}

// Effective returns the stamp that counts for a row which has this one now.
func (o Origin) Effective(stamp int64) int64 {
	if stamp == o.LocalStamp {
		return o.Stamp
	}
	return stamp
}

// Print returns a fingerprint of some columns of a row, which is never zero.
func (b *Batch) Print(columns []int, row int) int64 {
	return int64(xxh3.Hash(b.Encode(make([]byte, 0, 256), columns, row)) | 1)
}

// SiteMark stands for a site in a bundle that must not name it.
func SiteMark(site string) int64 { return int64(xxh3.HashString(site)) }
