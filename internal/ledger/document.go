package ledger

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// A document is JSON, compressed, in Base64 and in pieces, which every database takes as plain literals.
// Each piece is a row, named for the stream and the piece's number.
const pieceChars = 1000

func (l *Ledger) formatPieceName(index int) string { return fmt.Sprintf("%s/%06d", l.name(), index) }

// selectDocument returns the condition for the rows of the stream's document of one kind.
func (l *Ledger) selectDocument(kind string) string {
	return sqlgen.And(l.is("kind", kind), l.is("sender", l.stream.Sender), l.is("feed", l.stream.Feed))
}

// readDocument decodes a document into content, and returns it as it is stored: empty if there is none.
func (l *Ledger) readDocument(ctx context.Context, kind string, content any) (encoded string, err error) {
	pieces := map[string]string{}
	if l.exists {
		q := sqlgen.Scan(l.dialect, l.table, l.table.Pick([]string{"name", "detail"}), l.selectDocument(kind))
		err = engine.Rows(ctx, l.db, q, func(b *schema.Batch, row int) error {
			pieces[string(b.Columns[0].Bytes(row))] = string(b.Columns[1].Bytes(row))
			return nil
		})
	}
	if err != nil || len(pieces) == 0 {
		return "", err
	}
	encoded = strings.Join(sqlgen.Map(slices.Sorted(maps.Keys(pieces)), func(name string) string { return pieces[name] }), "")
	text, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err == nil {
		err = json.NewDecoder(text).Decode(content)
	}
	if err != nil {
		return "", fmt.Errorf("the rows of kind %s in %s are damaged; delete those of %s: %w", kind, l.table.Name, l.name(), err)
	}
	return encoded, nil
}

func encodeDocument(content any) ([]byte, error) {
	var packed bytes.Buffer
	text := zlib.NewWriter(&packed)
	if err := json.NewEncoder(text).Encode(content); err != nil {
		return nil, err
	}
	if err := text.Close(); err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), nil
}

// buildDocumentSQL returns the statements that replace a document.
func (l *Ledger) buildDocumentSQL(kind string, encoded []byte, at bundle.Position) []string {
	statements := []string{l.buildDeleteSQL(l.selectDocument(kind))}
	for piece := range slices.Chunk(encoded, pieceChars) {
		statements = append(statements, l.insert(kind, l.formatPieceName(len(statements)-1), at, string(piece)))
	}
	return statements
}
