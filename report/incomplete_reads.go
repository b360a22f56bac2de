package report

// The codes of source reads that may lack records.
const (
	APIBelowTotal         Code = "api.below-total"
	APINoTotal            Code = "api.no-total"
	APIEndsEarly          Code = "api.ends-early"
	APIMissingPage        Code = "api.missing-page"
	APIEndlessEmptyPages  Code = "api.endless-empty-pages"
	APIEmptyWithStatus    Code = "api.empty-with-status"
	APIPageSizeCapped     Code = "api.page-size-capped"
	APIUnstableOrder      Code = "api.unstable-order"
	APIRepeatedMember     Code = "api.repeated-member"
	FileIncomplete        Code = "source.file-incomplete"
	CollectionChanged     Code = "mongo.collection-changed"
	IDCollision           Code = "mongo.id-collision"
	RepeatedAcrossBatches Code = "load.repeated-across-batches"
)

var incompleteReadCatalogue = map[Code]entry{
	APIBelowTotal: {Refused, "the read of [{setting}] ends at {found}, but the API gives {field} as {expected}.",
		"Check paging against the API's manual, and run the command again. If {field} counts something else, set total to the path of the record count, or to \"\"."},
	APINoTotal: {Refused, "the response of the API of [{setting}] has no record count at {path}.",
		"Correct total, or remove it."},
	APIEndsEarly: {Refused, "the API of [{setting}] reports more records ({field}), but paging finds no next page.",
		"Set paging as the API's manual says. If one response is all that you need, set its style to \"none\"; if an empty page is always the last, add stop_at_empty = true to paging."},
	APIMissingPage: {Refused, "the API of [{setting}] returned no records, although the previous page reports more ({field}).",
		"Run the command again. If an empty page is always the last, add stop_at_empty = true to paging."},
	APIEndlessEmptyPages: {Refused, "the API of [{setting}] returned {count} consecutive empty pages, each with a next page.",
		"If an empty page is always the last, add stop_at_empty = true to paging. Otherwise request larger pages."},
	APIEmptyWithStatus: {Refused, "the API of [{setting}] returned no records, and its {field} is {local}, which may be an error.",
		"Run the command again. If that value means success, name it in ok; if it marks the last page, add stop_at_empty = true to paging."},
	APIPageSizeCapped: {Refused, "the API of [{setting}] returns {size} records per page, and skips the rest of the requested size.",
		"Set size = {size} in paging. If the API filters each page, so that short pages are normal, move the size to params."},
	APIUnstableOrder: {Refused, "the records of the API of [{setting}] moved between pages in each of {count} passes, so some may be missing.",
		"Have params sort the records by a unique field in ascending order, or page by cursor."},
	APIRepeatedMember: {Refused, "the response of the API of [{setting}] has the member {path} twice.",
		"Ask the operator of the API to return one list."},
	FileIncomplete: {Refused, "{path} is one page of several, or an error response, according to its member {field}. The rows that it lacks would be deleted.",
		"Save all the records in one list, or load the file without replace. If it is complete, remove {field} from it."},
	RepeatedAcrossBatches: {Refused, "The batches are in, but {count} records overwrote a row of {table} that an earlier batch had loaded with the same key.",
		"To list them, remove batch and add --dry-run. Then correct them or name another key, and load again."},
	IDCollision: {Refused, "Two documents of [{setting}] have ids of different types that are both {key} as text, and so one key in a table.",
		"Exclude one with filter, or name other key columns with key."},
	CollectionChanged: {Refused, "The collection of [{setting}] changed while the cursor was lost: it has {expected} documents in the range where {found} were read.",
		"Run the same command again."},
}
