package report

// The codes of files that are loaded.
const (
	FileFormat        Code = "source.file-format"
	FileUnopened      Code = "source.file-unopened"
	FileSetting       Code = "source.file-setting"
	WhichSheet        Code = "source.which-sheet"
	WhichList         Code = "source.which-list"
	FileEmpty         Code = "source.file-empty"
	FileEncoding      Code = "source.file-encoding"
	FileMalformed     Code = "source.file-malformed"
	FileRewritten     Code = "source.file-rewritten"
	RecordAboveHeader Code = "source.record-above-header"
	HeaderReordered   Code = "source.header-reordered"
	HeaderRepeated    Code = "source.header-repeated"
)

var fileCatalogue = map[Code]entry{
	FileFormat:        {Usage, "{path} is not a kind of file that can be loaded.", "Save it as .xlsx or .csv. The others that are read are .tsv, .txt, .json, .jsonl and .ndjson."},
	FileUnopened:      {Usage, "{path} cannot be opened: {detail}.", "Check the name of the file."},
	FileSetting:       {Usage, "{setting} (or --{setting}) does not fit {path}: {detail}.", ""},
	WhichSheet:        {Usage, "{path} has the sheets {sheets}‹, and none is named {sheet}›.", "Say which to load, with sheet or --sheet."},
	WhichList:         {Usage, "{path} starts with an object that may only wrap the records in its list {field}.", "Name that list, as in records = \"{field}\" or --records {field}. If the object is itself a record, enclose the records in [ and ], or write one per line in a .jsonl file."},
	FileEmpty:         {Refused, "{path} is empty‹ in the sheet {sheet}›.", "Save or copy it again. A file with no records still has its header, or [] in JSON."},
	FileEncoding:      {Refused, "{path} is not {encoding} text at line {line}‹, which has {detail}›.", "Save it as UTF-8, or name its character set with encoding or --encoding, such as GBK, windows-1252 or UTF-16LE."},
	FileMalformed:     {Refused, "{path} cannot be read‹ from line {line} on›‹ after record {record}›: {detail}.", "Correct it, or save or copy it again."},
	FileRewritten:     {Failure, "{path} changed while it was read.", "Run the same command again when the file is complete."},
	RecordAboveHeader: {Refused, "{path} has its header in row {line}, but row {record} above it looks like a record.", "Move the header to the first row, or remove the rows above it. Load files with different columns separately."},
	HeaderReordered:   {Refused, "{path} has a second header in row {line}, with the columns in another order.", "Split the file at that row, and load each part separately."},
	HeaderRepeated:    {Refused, "{path} has two columns named {field}: {column} and {other}.", "Rename or remove one of them."},
}
