package mysql

import (
	"context"
	"regexp"
	"strings"

	"github.com/synch4go/synch/schema"
)

var (
	definer = regexp.MustCompile("^CREATE (ALGORITHM=\\w+ )?DEFINER=(?:`[^`]*`|@)* ")
	// partitionClause ends SHOW CREATE TABLE. MySQL puts it in a comment for old servers.
	partitionClause = regexp.MustCompile(`(?s)\n(?: (PARTITION BY .*)|/\*!\d+ (PARTITION BY .*) \*/)$`)
)

// show visits the CREATE statement of each wanted table or view that meets a condition on information_schema.tables.
// It names this database's tables without the database, which is another at the receiver.
func (c *conn) show(ctx context.Context, where string, wanted func(schema.Name) bool, visit func(name schema.Name, create string)) error {
	var names []schema.Name
	err := c.each(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND "+where+" ORDER BY 1", func(row []string) {
		if name := (schema.Name{Table: row[0]}); wanted(name) {
			names = append(names, name)
		}
	})
	for i := 0; i < len(names) && err == nil; i++ {
		err = c.each(ctx, "SHOW CREATE TABLE "+c.dialect.Table(names[i]), func(row []string) { visit(names[i], row[1]) })
	}
	return err
}

// Views leaves out the definer, who need not exist at the receiver.
func (c *conn) Views(ctx context.Context, wanted func(schema.Name) bool) (views []schema.View, err error) {
	err = c.show(ctx, "table_type = 'VIEW'", wanted, func(name schema.Name, create string) {
		views = append(views, schema.View{Name: name, SQL: definer.ReplaceAllString(create, "CREATE OR REPLACE $1")})
	})
	return views, err
}

func (c *conn) Partitionings(ctx context.Context) (map[schema.Name]schema.Partitioning, error) {
	all := map[schema.Name]schema.Partitioning{}
	return all, c.show(ctx, "create_options LIKE '%partitioned%'", func(schema.Name) bool { return true }, func(name schema.Name, create string) {
		if clause := partitionClause.FindStringSubmatch(create); clause != nil {
			all[name] = schema.Partitioning{Clause: strings.Join(clause[1:], "")}
		}
	})
}

// Repartition has the server copy the table, which fails if a row would have no partition.
func (c *conn) Repartition(table schema.Name, has, wanted schema.Partitioning) (statements []string, possible bool) {
	if has.Clause != wanted.Clause {
		statements = []string{"ALTER TABLE " + c.dialect.Table(table) + " " + wanted.Clause}
	}
	return statements, true
}
