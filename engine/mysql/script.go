package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
)

func (c *conn) Engines() []string {
	if c.dialect.maria {
		return []string{"mariadb", engineName}
	}
	return []string{engineName}
}

var (
	// token reads a comment, a quoted text, a word or one character. What is in /*! */ is code.
	token = regexp.MustCompile(`^(?s:(\s+|(?:#|--[ \t\r])[^\n]*|--(?:\n|$)|/\*M?!\d*|/\*.*?\*/)|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` +
		"`[^`]*`" + `|([.@]?[\pL\d_]+)|.)`)
	delimiterLine = regexp.MustCompile(`^(?i)DELIMITER[ \t]+(\S+)`)
	// compound finds the statements that have others between BEGIN and END.
	compound = regexp.MustCompile(`^(BEGIN NOT|CREATE (OR REPLACE )?(DEFINER (\S+ ){0,2})?(AGGREGATE )?(PROCEDURE|FUNCTION|TRIGGER|EVENT)) `)

	phrasing = engine.Phrasing{
		{Words: regexp.MustCompile(`^((CREATE( OR REPLACE)?|DROP) TEMPORARY|ROLLBACK( WORK)? TO) `), Effect: engine.Joins},
		{Words: regexp.MustCompile(`^(CALL|EXECUTE|BEGIN NOT|IF|CASE|WHILE|REPEAT|LOOP|FOR|SET STATEMENT) `), Effect: engine.MayCommit},
		{Words: regexp.MustCompile(`^(BEGIN|START TRANSACTION|COMMIT|ROLLBACK|XA|LOCK|UNLOCK|USE|SET (\S+ )?[.@]?AUTOCOMMIT) `), Effect: engine.Controls},
		{Words: regexp.MustCompile(`^(ALTER|ANALYZE|CACHE|CHANGE|CHECK|CREATE|DROP|FLUSH|GRANT|INSTALL|OPTIMIZE|RENAME|REPAIR|RESET|REVOKE|SET PASSWORD|TRUNCATE|UNINSTALL) `),
			Effect: engine.Commits},
		{Words: regexp.MustCompile(`^(SET|PREPARE|DEALLOCATE) `), Effect: engine.SetsSession},
	}
)

// Split follows DELIMITER lines as the mysql client does. Without one, it counts the BEGINs and ENDs of a routine.
func (c *conn) Split(script string) (statements []engine.Statement) {
	const telling = 10 // words
	delimiter, start, depth := ";", 0, 0
	var words []string
	opening := func() string { return strings.Join(words[:min(len(words), telling)], " ") + " " }
	end := func(at, next int) {
		if len(words) > 0 {
			statements = append(statements, engine.Statement{SQL: strings.TrimSpace(script[start:at]), Effect: phrasing.Of(opening())})
		}
		start, depth, words = next, 0, nil
	}
	for at := 0; at < len(script); {
		rest := script[at:]
		if strings.HasPrefix(rest, delimiter) {
			if words != nil && words[len(words)-1] == "END" {
				words = append(words, "") // what follows does not say what ended
			}
			if depth <= 0 || delimiter != ";" || !compound.MatchString(opening()) {
				end(at, at+len(delimiter))
			}
			at += len(delimiter)
			continue
		}
		if line := delimiterLine.FindStringSubmatch(rest); line != nil && words == nil {
			delimiter, start, at = line[1], at+len(line[0]), at+len(line[0])
			continue
		}
		found := token.FindStringSubmatch(rest)
		if at == start && found[1] != "" && !strings.HasPrefix(found[1], "/*") {
			start += len(found[1]) // a failure is reported by the statement's first words
		}
		if at += len(found[0]); found[2] != "" {
			words = append(words, strings.ToUpper(found[2]))
			depth += nesting(words)
		}
	}
	end(len(script), len(script))
	return statements
}

// nesting says how the last word changes the depth of blocks. Only BEGIN and CASE are counted, since IF and REPEAT are also functions.
func nesting(words []string) int {
	word, afterEnd := words[len(words)-1], len(words) > 1 && words[len(words)-2] == "END"
	switch {
	case word == "END":
		return -1
	case word == "BEGIN", word == "CASE" && !afterEnd, afterEnd && slices.Contains([]string{"IF", "LOOP", "WHILE", "REPEAT", "FOR"}, word):
		return 1
	}
	return 0
}

// ExecWithin learns that a procedure has ended the transaction from the loss of a savepoint.
func (c *conn) ExecWithin(ctx context.Context, s engine.Statement) error {
	if s.Effect != engine.MayCommit {
		return engine.ExecAll(ctx, c, s.SQL)
	}
	if err := engine.ExecAll(ctx, c, "SAVEPOINT synch_script", s.SQL); err != nil {
		return err
	}
	const doesNotExist = 1305
	_, err := c.session.ExecContext(ctx, "RELEASE SAVEPOINT synch_script", nil)
	if hasErrorNumber(err, doesNotExist) {
		return engine.EndsTransaction(s.SQL)
	}
	return translate(err)
}

func (c *conn) Settings(ctx context.Context) (restore []string, err error) {
	err = c.each(ctx, "SELECT @@foreign_key_checks", func(row []string) {
		restore = []string{c.settings, "SET foreign_key_checks = " + row[0]}
	})
	return restore, err
}
