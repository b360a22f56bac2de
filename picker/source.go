package picker

import (
	"context"

	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// MaxRecord is the size of the largest record, and of the largest response of an API.
const MaxRecord = 64 << 20

// Request says which source to open. Variables in its URL and headers are filled in, and its path is absolute.
type Request struct {
	// Section is the source's place in synch.toml, for faults.
	Section string
	Source  *rules.Source
	// Dir is the site's folder.
	Dir string
	// Scratch is the directory for encrypted temporary files. If it is empty, the system's is used.
	Scratch string
	// Resumable says that [Reader.Position] will be asked for. From, if set, is the one to go on after.
	Resumable bool
	From      string
	// DeletesAbsent says that rows which the read does not return are deleted, as with replace or in a feed.
	DeletesAbsent bool
	// Wanted reports whether a field of that name would fill a column. It is nil if there is no table yet.
	Wanted func(field string) bool
}

// Open starts to read a source. Its errors never hold a password or a token.
type Open func(ctx context.Context, request Request) (Reader, error)

// Reader reads the records of a source that has no tables of its own. One goroutine uses it at a time.
type Reader interface {
	Layout() Layout
	// Next returns a record, which is good until the next call. It returns io.EOF only
	// when it is sure that there are no more, because rows that it leaves out may be deleted.
	Next(ctx context.Context) (Record, error)
	// Position says where another reader would go on after the last record.
	Position() string
	Close() error
}

// Counter is implemented by readers that can ask their source how many records it has, from its start.
type Counter interface {
	Count(ctx context.Context) (int64, error)
}

// Layout is what holds for all the records of one reader.
type Layout struct {
	// Fields is set if each record has just these fields. Their types are zero where the source declares none.
	Fields []schema.Column
	// Key names the fields that the source itself tells its records apart by, if any.
	Key []string
	// Decoder returns a new decoder for the records.
	Decoder func() Decoder
	// Unit is what a record's number counts: line, row or record.
	Unit string
	// Live says that the source may change while it is read, so that of two records with one key the one in a later page counts.
	Live bool
	// Continental says that 1.234 may mean a thousand and more, as in a file with semicolons.
	Continental bool
}

// Record is one record, as yet undecoded.
type Record struct {
	Data []byte
	// Page, if not zero, and Number say where a person finds it. Both count from one.
	Page, Number int64
	// Err says why it cannot be read, though the next can. Data then has its text.
	Err error
}

// Kind is the kind of a value in a record.
type Kind uint8

// The kinds. The comments say what a value's Data holds.
const (
	Null    Kind = iota
	Text         // UTF-8
	Cell         // UTF-8 that a person may have typed, in a format that has no other kinds
	Number       // decimal text, with or without an exponent; or NaN, Infinity or -Infinity
	Bool         // true or false
	Clock        // a date, a time of day or both, as in ISO 8601, with no zone
	Instant      // a date and a time with a zone, as in ISO 8601
	Binary       // the bytes
	Object       // whatever the decoder needs
	List         // whatever the decoder needs
)

// Value is a record, or a part of one.
type Value struct {
	Kind Kind
	Data []byte
}

// Decoder takes records apart. One goroutine uses it at a time.
type Decoder interface {
	// Root starts on a record. All values from it, and their names, are good until the next call.
	Root(record []byte) Value
	// Members visits those of an object, or the elements of a list, which have no names. Visit may call the decoder.
	Members(v Value, visit func(name []byte, member Value)) error
	// JSON returns a value as a JSON column would hold it.
	JSON(v Value) ([]byte, error)
}
