package mysql

import (
	"context"
	"regexp"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// readVisibility marks what the catalog may have left out for a user whose privileges are on single tables or columns.
func (r *catalogReader) readVisibility(ctx context.Context) error {
	// The server admits that a table does not exist only to a user with SELECT on every table, also through a role.
	const noSuchTable = 1146
	_, err := r.session.ExecContext(ctx, "SELECT 1 FROM `synch$absent` LIMIT 0", nil)
	if err == nil || hasErrorNumber(err, noSuchTable) {
		return nil
	}
	if err := translate(err); !report.Is(err, report.NoRight) {
		return err
	}
	for _, t := range r.catalog.Tables {
		t.HasHiddenChildren = true
		err := r.each(ctx, "SELECT * FROM "+r.dialect.Table(t.Name)+" LIMIT 0", func([]string) {})
		t.HasHiddenColumns = report.Is(err, report.NoRight)
		if err != nil && !t.HasHiddenColumns {
			return err
		}
	}
	return nil
}

const actionPattern = `(RESTRICT|CASCADE|SET NULL|SET DEFAULT|NO ACTION)`

// foreignKeyLine matches a foreign key in the output of SHOW CREATE TABLE: its quoted name and its two actions.
var foreignKeyLine = regexp.MustCompile("(?m)^  CONSTRAINT (`(?:[^`]|``)*`) FOREIGN KEY (?:`[^`]*`|[^`\n])*?\\)" +
	"(?: ON DELETE " + actionPattern + ")?(?: ON UPDATE " + actionPattern + ")?,?$")

// readActions takes the actions of the foreign keys of t from its definition.
// MariaDB hides referential_constraints from a user who has only SELECT.
func (r *catalogReader) readActions(ctx context.Context, t *schema.Table) error {
	actions := map[string][]string{}
	err := r.each(ctx, "SHOW CREATE TABLE "+r.dialect.Table(t.Name), func(row []string) {
		for _, match := range foreignKeyLine.FindAllStringSubmatch(row[1], -1) {
			actions[match[1]] = match[2:]
		}
	})
	if err != nil && !report.Is(err, report.NoRight) {
		return err
	}
	for i := range t.ForeignKeys {
		fk := &t.ForeignKeys[i]
		rules := actions[r.dialect.Quote(fk.Name)]
		if rules == nil {
			t.NotCarried = append(t.NotCarried, "actions of "+fk.Name)
			continue
		}
		fk.OnDelete, fk.OnUpdate = schema.ParseAction(rules[0]), schema.ParseAction(rules[1])
	}
	return nil
}
