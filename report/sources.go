package report

// The codes of sources and loads.
const (
	UnknownSource   Code = "config.source"
	UnknownField    Code = "config.field"
	NoTarget        Code = "load.no-table"
	SourceKey       Code = "load.no-key"
	TwoColumns      Code = "load.two-columns"
	TwoFields       Code = "load.two-fields"
	SourceChanged   Code = "load.source-changed"
	TargetChanged   Code = "load.table-changed"
	TooManyErrors   Code = "load.too-many-errors"
	CountsDiffer    Code = "load.counts"
	BadRecord       Code = "record.malformed"
	RecordRepeated  Code = "record.repeated"
	AmbiguousNumber Code = "value.ambiguous-number"
	AmbiguousDate   Code = "value.ambiguous-date"
	MixedSpelling   Code = "value.mixed-spelling"
	ShortYear       Code = "value.short-year"
	DigitsLost      Code = "value.digits-lost"
	NoZone          Code = "value.no-zone"
	NoSuchTime      Code = "value.no-such-time"

	FieldsUnmatched Code = "note.fields-unmatched"
	FieldsAbsent    Code = "note.fields-absent"
	NotReplaced     Code = "note.not-replaced"
	Resumed         Code = "note.resumed"
	WillResume      Code = "note.will-resume"
)

const nameField = "Say which is meant, with fields.COLUMN = \"FIELD\" under [{setting}], or with --field COLUMN=FIELD."

var sourceCatalogue = map[Code]entry{
	UnknownSource:   {Usage, "synch.toml has no source {source}.", "‹Did you mean {nearest}? ›To load a file, name its table: synch load --into TABLE FILE"},
	UnknownField:    {Usage, "{setting} asks for the field {field}, which the source does not have.", "‹Did you mean {nearest}?›"},
	NoTarget:        {Usage, "The database has no table {table}.", "‹Did you mean {nearest}? ›A load takes its types from the table, so create that first."},
	SourceKey:       {Usage, "The source has no key for {table}‹: nothing fills {key}›‹ among its fields, {fields}›.", "Name the columns that tell rows apart, with key under [{setting}] or with --key; or name the key's field, with fields or --field."},
	TwoColumns:      {Usage, "The field {field} fits two columns of {table}: {column} and {other}.", nameField},
	TwoFields:       {Usage, "Two fields fit {table}.{column}: {field} and {other}.", nameField},
	SourceChanged:   {OutOfSequence, "The load cannot go on where it stopped, because {detail}.", "Add --restart to read the source from its start. The rows that are in stay, and are not doubled."},
	TargetChanged:   {Failure, "The columns of {table} changed during the load.", "Run the same command again."},
	TooManyErrors:   {Refused, "More than {limit} records are bad.", "Correct them, or raise max_errors."},
	CountsDiffer:    {Refused, "The batches are in, but {table} has {found} where they make {expected}.", "Something else changed it meanwhile. Run the load again when it holds still."},
	BadRecord:       {Refused, "the record cannot be read: {detail}.", "Correct it, or set bad records aside with max_errors or --max-errors."},
	RecordRepeated:  {Refused, "{table}, row {key}: number {earlier} has the same key and other values.", "Remove one of the two, or name another key."},
	AmbiguousNumber: {Refused, cell + "{value} may have three decimals, or be a thousand and more.", "Say which mark comes before the decimals, with decimal = \".\" or \",\", or with --decimal."},
	AmbiguousDate:   {Refused, cell + "{value} may have the day or the month first.", "Say which, with date_order = \"dmy\" or \"mdy\", or with --date-order."},
	MixedSpelling:   {Refused, "The source writes its dates or its decimals in two ways, and some values can be read in either.", "Write them in one way, or say which with date_order and decimal."},
	ShortYear:       {Refused, cell + "{value} does not say which century it is in.", "Save the dates with four digits for the year."},
	DigitsLost:      {Refused, cell + "{value} is a long number that a spreadsheet has shortened.", "Load the workbook itself, or format the column as text and enter the numbers again."},
	NoZone:          {Refused, cell + "only one of {value} and the column's {type} has a time zone.", "Name the zone of the other, as in time_zone = \"UTC\" or --time-zone Asia/Shanghai."},
	NoSuchTime:      {Refused, cell + "the clocks of that zone skipped {value}, or showed it twice.", "Write its offset from UTC after it."},

	FieldsUnmatched: {0, "{table}: no column takes these fields: {fields}.", ""},
	FieldsAbsent:    {0, "{table}: no record has these fields: {fields}.", ""},
	NotReplaced:     {0, "No rows were deleted for replace, because a record that was set aside may be one of them.", ""},
	Resumed:         {0, "It went on after the {count} records that were already in.", ""},
	WillResume:      {0, "The first {count} records are in.", "The same command goes on from there."},
}

// place starts the message of a fault in a source's record.
const place = "‹page {page}, ›‹line {atline}: ›‹row {atrow}: ›‹record {atrecord}: ›"

// Source is the kind of a [File] that is the result of a load.
const Source = "source"

// Tally counts the records of a load.
type Tally struct {
	// Records counts them all: also those that were Repeated, and those that were Rejected into the file Rejects.
	Records  int64  `json:"records"`
	Repeated int64  `json:"repeated,omitempty"`
	Rejected int64  `json:"rejected,omitempty"`
	Rejects  string `json:"rejects,omitempty"`
	Batches  int64  `json:"batches,omitempty"`
}

// Batch is one commit of a load in batches.
type Batch struct {
	Number   int64 `json:"number"`
	Records  int64 `json:"records"`
	Rejected int64 `json:"rejected,omitempty"`
	// Total counts the records of this batch and those before.
	Total   int64   `json:"total"`
	Seconds float64 `json:"seconds"`
}

// Add adds the counts of another merge into the same table.
func (t *Table) Add(more Table) {
	*t = Table{Name: more.Name, Rows: t.Rows + more.Rows, Inserted: t.Inserted + more.Inserted, Updated: t.Updated + more.Updated,
		Deleted: t.Deleted + more.Deleted, Unchanged: t.Unchanged + more.Unchanged, Adjusted: t.Adjusted + more.Adjusted}
}
