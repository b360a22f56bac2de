package report

// The codes of the server.
const (
	BadRequest      Code = "request.malformed"
	NotFound        Code = "request.not-found"
	NotSignedIn     Code = "request.not-signed-in"
	NotPermitted    Code = "request.role"
	Forged          Code = "request.forged"
	NoUpload        Code = "request.upload"
	UploadSealed    Code = "request.upload-sealed"
	NoneTicked      Code = "request.no-feed"
	BadFileName     Code = "request.file-name"
	WrongPassword   Code = "account.password"
	TooManyAttempts Code = "account.attempts"
	WeakPassword    Code = "account.weak"
	BadUserName     Code = "account.name"
	UnknownToken    Code = "account.token"
	LastAdmin       Code = "account.last-admin"
	LinkUsed        Code = "account.link"
	NeedsTLS        Code = "serve.tls"
	EditByHand      Code = "edit.by-hand"
	EditedMeanwhile Code = "edit.meanwhile"
	SkippedByName   Code = "edit.skipped"

	SetAside Code = "note.set-aside"
)

var serverCatalogue = map[Code]entry{
	BadRequest:      {Usage, "The request is not understood‹: {local}›.", ""},
	NotFound:        {Usage, "There is nothing at this address.", "It may have been removed since."},
	NotSignedIn:     {Untrusted, "This needs a session or a token.", "Sign in, or send the header Authorization: Bearer TOKEN."},
	NotPermitted:    {Untrusted, "Your role does not allow this.", "Ask an administrator."},
	Forged:          {Untrusted, "The request did not come from this console, or its page is too old.", "Open the page again."},
	NoUpload:        {Usage, "There are no uploaded files to import.", "Upload them again."},
	UploadSealed:    {Busy, "An import has begun with these files, so no more can be added.", "Upload all the files again, as a new upload."},
	NoneTicked:      {Usage, "No feed is ticked.", "Tick at least one."},
	BadFileName:     {Usage, "\"{value}\" cannot name a file here.", "Rename the file."},
	WrongPassword:   {Untrusted, "The name or the password is wrong.", "Try again, or ask an administrator for a new password."},
	TooManyAttempts: {Busy, "There have been too many wrong passwords.", "Wait a minute, and try again."},
	WeakPassword:    {Usage, "A password has at least 10 characters and at most 72 bytes, and is typed the same both times.", ""},
	BadUserName:     {Usage, "\"{value}\" is taken, or cannot be a name.", "Use up to 40 letters (24 in Chinese), digits, - and _, but not CON, AUX or another device of Windows."},
	UnknownToken:    {Usage, "There is no token called \"{value}\".", ""},
	LastAdmin:       {Usage, "The last administrator cannot be removed or given another role.", "Make somebody else an administrator first."},
	LinkUsed:        {Untrusted, "This link has been used, or is from an earlier start.", "Sign in. If no administrator can, start the server with --setup for a new link."},
	NeedsTLS:        {Usage, "Other machines can reach {value}, so it needs TLS.", "Add --tls-cert and --tls-key, or listen on 127.0.0.1."},
	EditByHand:      {Usage, "{setting} is written in a way that the console cannot change.", "Edit synch.toml by hand."},
	EditedMeanwhile: {Busy, "Somebody changed synch.toml meanwhile, so nothing was saved.", "Make your change again."},
	SkippedByName:   {Usage, "The pattern {value} under skip leaves {table} out.", "Change the pattern in the feed's settings."},

	SetAside: {0, "The file was not imported.", "When the cause is mended, move it back into the inbox."},
}
