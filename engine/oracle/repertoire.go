package oracle

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// firstSupplementary stands for all the characters beyond the Basic Multilingual Plane.
const firstSupplementary = 0x10000

// listRepertoire converts every character to the character set and back, and lists those that survive, with their
// lengths in bytes. It goes through RAW, because NLS_NCHAR_CONV_EXCP would make the others an error.
const listRepertoire = `SELECT code, UTL_RAW.LENGTH(encoded) FROM (
  SELECT code, letter, UTL_I18N.STRING_TO_RAW(letter, %[1]s) AS encoded FROM (
    SELECT code, UNISTR('\' || TO_CHAR(code, 'FM0XXX')) AS letter
    FROM (SELECT LEVEL + CASE WHEN LEVEL < 55296 THEN 0 ELSE 2048 END AS code FROM dual CONNECT BY LEVEL <= 63487)
    UNION ALL SELECT 65536, UNISTR('\D800\DC00') FROM dual))
WHERE UTL_I18N.RAW_TO_NCHAR(encoded, %[1]s) = letter`

// repertoire has the length in bytes of each character in a non-Unicode database character set, or zero for one
// that the set lacks. It comes from the server, whose tables differ from the public ones of the same name.
type repertoire [firstSupplementary + 1]uint8

// repertoires caches them by server and character set, because a run opens several connections.
var repertoires sync.Map

// loadRepertoire sets that of the dialect, unless the database's character set is Unicode.
func (c *conn) loadRepertoire(ctx context.Context) error {
	d := &c.dialect
	if d.charset == fullUTF8 || d.charset == cesu8 {
		return nil
	}
	key := [2]string{c.login.target, d.charset}
	cached, _ := repertoires.Load(key)
	d.repertoire, _ = cached.(*repertoire)
	if d.repertoire != nil {
		return nil
	}
	d.repertoire = &repertoire{0: 1}
	err := each(ctx, c.main, fmt.Sprintf(listRepertoire, sqlgen.Text(d, d.charset)), func(r record) {
		d.repertoire[min(r.number(0), firstSupplementary)] = uint8(r.number(1))
	})
	if err == nil {
		repertoires.Store(key, d.repertoire)
	}
	return translate(ctx, err, 0)
}

// measureText returns the length of UTF-8 text in the character set, and whether the set has all its characters.
func (r *repertoire) measureText(text string) (size int, isComplete bool) {
	for _, character := range text {
		length := r[min(character, firstSupplementary)]
		if length == 0 {
			return 0, false
		}
		size += int(length)
	}
	return size, true
}

// isSubstituted reports whether text has U+FFFD, which the server puts for a code with no Unicode character,
// although the character set has no such character of its own. The repertoire may be nil.
func (r *repertoire) isSubstituted(text string) bool {
	return r != nil && r[utf8.RuneError] == 0 && strings.ContainsRune(text, utf8.RuneError)
}

// survivesRoundTrip reports whether text that was read would be stored again in as many bytes as it came from.
// StoredSize is nil where the server cannot tell it.
func (r *repertoire) survivesRoundTrip(text string, storedSize any) bool {
	size, isComplete := r.measureText(text)
	return !r.isSubstituted(text) && (!isComplete || storedSize == nil || fmt.Sprint(storedSize) == fmt.Sprint(size))
}

// newUnreadableTextFault refuses the value of a column in the batch's last row.
func newUnreadableTextFault(q sqlgen.Query, b *schema.Batch, column int, charset string) *report.Fault {
	fault := report.New(report.UnmappedOracleText, "column", q.Columns[column].Name, "charset", charset)
	if q.Table == nil {
		return fault
	}
	fault.Table = q.Table.Name.String()
	if read := (&schema.Table{Columns: q.Columns}); read.Has(q.Table.Key...) {
		fault.Key = b.Describe(q.Table.Key, read.Positions(q.Table.Key), b.Len()-1)
	}
	return fault
}
