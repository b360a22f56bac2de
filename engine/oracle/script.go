package oracle

import (
	"context"
	"regexp"
	"strings"

	"github.com/synch4go/synch/engine"
)

func (c *conn) Engines() []string { return []string{engineName} }

var (
	// token reads a line with only a slash, a comment, a quoted text, a word or one character.
	token = regexp.MustCompile(`^(?s:(\n[ \t]*/[ \t\r]*(?:\n|$))|--[^\n]*|/\*.*?\*/|[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|!.*?!|#.*?#|\|.*?\||~.*?~)'|` +
		`'[^']*'|"[^"]*"|([\pL\d_$#]+)|.)`)
	// block finds PL/SQL, which keeps its semicolons.
	block = regexp.MustCompile(`^(DECLARE|BEGIN|CREATE (OR REPLACE )?((NON)?EDITIONABLE )?(PROCEDURE|FUNCTION|TRIGGER|PACKAGE|TYPE)) `)

	phrasing = engine.Phrasing{
		{Words: regexp.MustCompile(`^ROLLBACK( WORK)? TO `), Effect: engine.Joins},
		{Words: regexp.MustCompile(`^(COMMIT|ROLLBACK|SET TRANSACTION) `), Effect: engine.Controls},
		{Words: regexp.MustCompile(`^(DECLARE|BEGIN|CALL) `), Effect: engine.MayCommit},
		{Words: regexp.MustCompile(`^(` + strings.Join(committing, "|") + `) `), Effect: engine.Commits},
	}
)

// Split reads a script as SQL*Plus does: a semicolon ends a statement, and a line with only a slash ends PL/SQL.
func (c *conn) Split(script string) (statements []engine.Statement) {
	const telling = 80 // bytes
	start, words := 0, ""
	end := func(at, next int) {
		if words != "" {
			statements = append(statements, engine.Statement{SQL: strings.TrimSpace(script[start:at]), Effect: phrasing.Of(words)})
		}
		start, words = next, ""
	}
	for at := 0; at < len(script); {
		found := token.FindStringSubmatch(script[at:])
		switch next := at + len(found[0]); {
		case found[1] != "", found[0] == ";" && !block.MatchString(words):
			end(at, next)
		case at == start && (strings.TrimSpace(found[0]) == "" || strings.HasPrefix(found[0], "--")):
			start = next // a failure is reported by the statement's first words
		case found[2] != "" && len(words) < telling:
			words += strings.ToUpper(found[2]) + " "
		}
		at += len(found[0])
	}
	end(len(script), len(script))
	return statements
}

const askTransaction = `BEGIN :1 := DBMS_TRANSACTION.LOCAL_TRANSACTION_ID(TRUE); END;`

// ExecWithin learns that PL/SQL has ended the transaction from being in another.
func (c *conn) ExecWithin(ctx context.Context, s engine.Statement) error {
	if s.Effect != engine.MayCommit {
		return engine.ExecAll(ctx, c, s.SQL)
	}
	before, err := c.main.call(ctx, askTransaction)
	if err != nil {
		return translate(ctx, err, 0)
	}
	if err := engine.ExecAll(ctx, c, s.SQL); err != nil {
		return err
	}
	after, err := c.main.call(ctx, askTransaction)
	if err == nil && after != before {
		return engine.EndsTransaction(s.SQL)
	}
	return translate(ctx, err, 0)
}

// Settings has nothing within a transaction, where ALTER SESSION is refused.
func (c *conn) Settings(context.Context) ([]string, error) {
	if c.inTransaction {
		return nil, nil
	}
	return c.login.settings(), nil
}
