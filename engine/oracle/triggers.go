package oracle

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
)

// listTriggers has a row for each object that a trigger depends on. Dynamic SQL leaves no dependency, so the source is searched for it.
const listTriggers = `SELECT g.table_owner, g.table_name, g.trigger_name, g.triggering_event, g.trigger_type,
  d.referenced_owner, d.referenced_name, d.referenced_type,
  (SELECT COUNT(*) FROM all_source s WHERE s.owner = g.owner AND s.name = g.trigger_name AND s.type = 'TRIGGER'
    AND REGEXP_LIKE(s.text, 'IMMEDIATE|DBMS_SQL', 'i'))
FROM all_triggers g LEFT JOIN all_dependencies d ON d.owner = g.owner AND d.name = g.trigger_name AND d.type = 'TRIGGER'
  AND d.referenced_owner <> 'SYS' AND d.referenced_type NOT IN ('SEQUENCE', 'NON-EXISTENT')
  AND NOT (d.referenced_owner = 'PUBLIC' AND (d.referenced_name = 'DUAL' OR d.referenced_name LIKE 'DBMS%'))
WHERE g.status = 'ENABLED' AND g.table_owner` + userSchemas + `
ORDER BY g.table_owner, g.table_name, g.trigger_name`

// ListTriggers counts each table that a trigger names as a target, since the dictionary does not say which are only read.
func (c *conn) ListTriggers(ctx context.Context, _ *schema.Catalog) (map[schema.Name][]engine.Trigger, error) {
	triggers := map[schema.Name][]engine.Trigger{}
	err := each(ctx, c.main, listTriggers, func(row record) {
		table, name := c.dialect.tableName(row), row.name(2)
		if !slices.ContainsFunc(triggers[table], func(t engine.Trigger) bool { return t.Name == name }) {
			triggers[table] = append(triggers[table], engine.Trigger{Name: name,
				OnUpdate: strings.Contains(row[3], "UPDATE"), OnDelete: strings.Contains(row[3], "DELETE"), HasUnknownTargets: row.number(8) > 0})
		}
		trigger := &triggers[table][len(triggers[table])-1]
		referenced := c.dialect.tableName(row[5:])
		switch {
		case row[7] == "":
		case row[7] != "TABLE":
			trigger.HasUnknownTargets = true
		// A row trigger cannot write its own table (ORA-04091).
		case referenced != table || !strings.HasSuffix(row[4], "EACH ROW"):
			trigger.Targets = append(trigger.Targets, referenced)
		}
	})
	return triggers, translate(ctx, err, 0)
}
