package postgres

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// The SQLSTATE codes of text that has no form in the other encoding, and of the result of [buildUntranslatableSearch].
const (
	invalidBytes          = "22021"
	untranslatableBytes   = "22P05"
	untranslatableRowList = "SYN01"
)

// buildEncodingCheck returns a source check for the encodings in which several codes have one Unicode character.
func (d dialect) buildEncodingCheck(t *schema.Type, expr string) string {
	if !t.IsText() || d.encoding != "EUC_JP" && d.encoding != "EUC_TW" {
		return ""
	}
	return buildCheck(fmt.Sprintf(`convert_from(convert_to(%[1]s, 'UTF8'), 'UTF8') <> %[1]s COLLATE "C"`, buildText(t, expr)), untranslatable)
}

// guardEncoding refuses U+00A6, the one character that a server encoding silently replaces: EUC_JP, with U+FFE4.
func (d dialect) guardEncoding(v schema.Value) schema.Misfit {
	if d.encoding == "EUC_JP" && engine.SearchContent(v, containsBrokenBar) {
		return schema.NoCharacter
	}
	return schema.Fits
}

func containsBrokenBar(text io.Reader) bool {
	const bufferSize = 256 // most values are short
	characters := bufio.NewReaderSize(text, bufferSize)
	for {
		character, _, err := characters.ReadRune()
		if err != nil || character == '\u00a6' {
			return err == nil
		}
	}
}

// explainUntranslatable names the columns and rows that made q fail with cause, which the server does not.
// The search runs in a new transaction, and leaves that aborted as q has left its own.
func (c *conn) explainUntranslatable(ctx context.Context, q sqlgen.Query, cause error) error {
	if c.dialect.encoding == "UTF8" || !hasCode(cause, invalidBytes, untranslatableBytes) {
		return cause
	}
	_, err := c.pg.Exec(ctx, "ROLLBACK; BEGIN "+readMode+c.settings)
	if err != nil {
		return cause
	}
	_, err = c.pg.Exec(ctx, c.dialect.buildUntranslatableSearch(q))
	var rows []struct {
		Column int
		Key    string
	}
	result, isServerError := errors.AsType[*pgconn.PgError](err)
	if !isServerError || result.Code != untranslatableRowList || json.Unmarshal([]byte(result.Detail), &rows) != nil || len(rows) == 0 {
		return cause
	}
	var faults report.Faults
	for _, row := range rows {
		faults.Add(newSourceFault(report.Untranslatable, q, row.Column, row.Key).With("encoding", c.dialect.encoding))
	}
	return faults
}

// buildUntranslatableSearch returns a block that converts each text of q, and raises the list of those that fail.
func (d dialect) buildUntranslatableSearch(q sqlgen.Query) string {
	keyNames, keyIndexes := findKey(q)
	exprs := make([]string, len(q.Columns))
	var conversions, keyParts []string
	for i, column := range q.Columns {
		isKey := slices.Contains(keyIndexes, i)
		exprs[i] = "NULL"
		if isKey || column.Type.IsText() {
			exprs[i] = fmt.Sprintf("%s AS c%d", buildText(&column.Type, q.Exprs[i]), i)
			conversion := fmt.Sprintf("synch_column := %[1]d; PERFORM convert_to(synch_row.c%[1]d, 'UTF8');", i)
			conversions = append(conversions, conversion)
			if isKey { // a key must be known to convert before it is shown
				conversions = slices.Insert(conversions[:len(conversions)-1], 0, conversion)
			}
		}
	}
	for i, index := range keyIndexes {
		value := fmt.Sprintf("synch_row.c%d", index)
		if q.Columns[index].Type.IsText() {
			value = "'''' || " + value + " || ''''"
		}
		keyParts = append(keyParts, sqlgen.Text(d, keyNames[i]+"=")+" || "+value)
	}
	return "DO " + sqlgen.QuoteWith("'", fmt.Sprintf(`DECLARE synch_row record; synch_column int; synch_key text; synch_found json[] := '{}';
BEGIN
  FOR synch_row IN %s
  LOOP
    BEGIN
      %s
    EXCEPTION WHEN character_not_in_repertoire OR untranslatable_character THEN
      synch_key := concat_ws(', ', %s);
      IF synch_column IN (%s) THEN
        synch_key := encode(convert_to(synch_key, getdatabaseencoding()), 'escape');
      END IF;
      synch_found := synch_found || json_build_object('column', synch_column, 'key', synch_key);
    END;
    EXIT WHEN cardinality(synch_found) = %d;
  END LOOP;
  RAISE SQLSTATE '%s' USING DETAIL = to_json(synch_found);
END`, q.Selecting(exprs), strings.Join(conversions, " "), strings.Join(keyParts, ", "),
		strings.Join(sqlgen.Map(keyIndexes, strconv.Itoa), ", "), report.MaxFaults, untranslatableRowList))
}
