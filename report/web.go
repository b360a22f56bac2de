package report

// The codes of APIs and of other databases, as sources.
const (
	APIFailed      Code = "api.failed"
	APIDenied      Code = "api.denied"
	APIError       Code = "api.error"
	APINotJSON     Code = "api.not-json"
	APINoRecords   Code = "api.no-records"
	APITooLarge    Code = "api.too-large"
	APIRepeats     Code = "api.repeats"
	APIUnreadPages Code = "api.unread-pages"
	APIElsewhere   Code = "api.elsewhere"

	SourceDatabase Code = "sql.failed"
	NoOrder        Code = "sql.no-order"
)

var webCatalogue = map[Code]entry{
	APIFailed:      {Failure, "the API of [{setting}] failed‹ {count} times›: {local}.", "Check its url and that it is running, then run the same command again."},
	APIDenied:      {Failure, "the API of [{setting}] does not let Synch in: {local}.", "Check the token or password that its headers, params or url take."},
	APIError:       {Refused, "the API of [{setting}] answers with an error‹: {detail}›‹; it says \"{local}\"›.", "Check the token, params and ok, or ask those who run the API."},
	APINotJSON:     {Refused, "the answer of the API of [{setting}] is {detail}.", "Check that url is that of the API, and not of a page to log in on."},
	APINoRecords:   {Refused, "the answer of the API of [{setting}] is not a list of records‹ at {path}›‹; it says \"{local}\"›.", "Set records to the path of the list‹, such as \"{nearest}\"›. If the API leaves an empty list out, set ok, so that an error can be told from the end."},
	APITooLarge:    {Refused, "the answer of the API of [{setting}] is larger than {limit}.", "Ask for smaller pages, with size_param and size in paging."},
	APIRepeats:     {Refused, "the API of [{setting}] gives the same {what} again and again.", "Check the names in paging against the API's manual."},
	APIUnreadPages: {Refused, "the API of [{setting}] has more pages than paging finds: {detail}.", "Check paging against the API's manual."},
	APIElsewhere:   {Refused, "the API of [{setting}] sends Synch on to {local}, which was not followed.", "Headers and tokens go only where url says. If that address is right, put it in url."},

	SourceDatabase: {Failure, "The database of [{setting}] cannot be read: {local}.", "Check that it is running, and the url and the from_table or query in that section."},
	NoOrder:        {Usage, "[{setting}] cannot be read in batches, because {detail}.", "Set key to columns that tell all its rows apart, or take batch out."},
}
