package rules

// SourceKind names a kind of source.
type SourceKind string

// The kinds.
const (
	HTTP  SourceKind = "http"
	Mongo SourceKind = "mongo"
	File  SourceKind = "file"
	SQL   SourceKind = "sql"
)

// Source is another system's data, which a load merges or a feed sends.
type Source struct {
	Kind SourceKind `toml:"kind"`
	// URL is that of an API, a MongoDB or a database.
	URL string `toml:"url"`
	// Records is the path to the list of records, in a JSON response or file.
	Records string `toml:"records"`
	HTTPSource
	MongoSource
	FileSource
	SQLSource
	Spelling

	// Into names the table that takes a row of each record, as SourceTable says.
	Into string `toml:"into"`
	SourceTable
	// Table has the further tables that parts of each record go to.
	Table map[string]ChildTable `toml:"table"`

	Schedule *Schedule `toml:"schedule"`
	// Replace removes the rows that the source no longer has.
	Replace bool `toml:"replace"`
	// MaxErrors is how many bad records may be set aside before the load fails.
	MaxErrors uint32 `toml:"max_errors"`
	// Batch, if set, commits after this many records.
	Batch uint32 `toml:"batch"`
}

// HTTPSource says how to ask a JSON API.
type HTTPSource struct {
	Method  string            `toml:"method"`
	Headers map[string]string `toml:"headers"`
	// Params go in the query of a GET, and in the JSON body of a POST.
	Params map[string]any `toml:"params"`
	OK     *Success       `toml:"ok"`
	Paging *Paging        `toml:"paging"`
	// Total is the path to the number of records in all pages. Nil means the conventional names, and "" that there is none.
	Total *string `toml:"total" json:",omitempty"`
	// Timeout limits one request.
	Timeout *Duration `toml:"timeout"`
}

// Success says how the body of a good response looks.
type Success struct {
	Field  string  `toml:"field"`
	Equals Literal `toml:"equals"`
}

// Paging says how to ask for the next page.
type Paging struct {
	// Style is page, offset, cursor, link or none.
	Style string `toml:"style"`
	// Param carries the page number, the offset or the cursor.
	Param     string `toml:"param"`
	First     *int64 `toml:"first"`
	SizeParam string `toml:"size_param"`
	Size      int64  `toml:"size"`
	// Next is the path, in a response, to the cursor or the link.
	Next string `toml:"next"`
	// StopAtEmpty makes an empty page the last, whatever its cursor, flags and status say.
	StopAtEmpty bool `toml:"stop_at_empty" json:",omitempty"`
}

// MongoSource says which documents to read.
type MongoSource struct {
	Collection string `toml:"collection"`
	// Filter is a query in Extended JSON.
	Filter string `toml:"filter"`
}

// FileSource says how to read a file.
type FileSource struct {
	Path     string `toml:"path"`
	Encoding string `toml:"encoding"`
	Sheet    string `toml:"sheet"`
}

// SQLSource says what to read from another database: a table or a query.
type SQLSource struct {
	FromTable string `toml:"from_table"`
	Query     string `toml:"query"`
}

// Spelling settles what a source's values leave open.
type Spelling struct {
	// DateOrder is dmy or mdy, and Decimal is a point or a comma.
	DateOrder string `toml:"date_order"`
	Decimal   string `toml:"decimal"`
	// TimeZone is that of the times, in the source or the table, that have none.
	TimeZone string `toml:"time_zone"`
}

// SourceTable says how records fill one table.
type SourceTable struct {
	Key []string `toml:"key"`
	// Fields gives columns the paths of their fields, where the names differ.
	Fields map[string]string `toml:"fields"`
	Keep   []string          `toml:"keep"`
	Stamp  Stamp             `toml:"stamp"`
	Transform
	Mending
	LocalSQL
}

// ChildTable is a table that takes a row for each element of a list in a record, or for an object in it.
type ChildTable struct {
	// From is the path to that list or object. Without it, the record itself gives a row.
	From string `toml:"from"`
	// Parent names the columns that take the key of the record's row.
	Parent []string `toml:"parent"`
	SourceTable
}

// Stamp names the columns that say who loaded a row, and when.
type Stamp struct {
	CreatedAt string `toml:"created_at"`
	CreatedBy string `toml:"created_by"`
	UpdatedAt string `toml:"updated_at"`
	UpdatedBy string `toml:"updated_by"`
}
