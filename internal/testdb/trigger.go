package testdb

import "fmt"

// BuildTrigger returns the SQL of a row trigger. On MariaDB and MySQL, the body is skipped during an import if testsFlag is set.
func (e *Engine) BuildTrigger(name, event, table, body string, testsFlag bool) string {
	header := fmt.Sprintf("CREATE TRIGGER %s %s ON %s FOR EACH ROW ", name, event, table)
	switch {
	case e == Postgres:
		return "CREATE FUNCTION " + name + "() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN " + body + "; RETURN NULL; END$$; " +
			header + "EXECUTE FUNCTION " + name + "();"
	case testsFlag && (e == MariaDB || e == MySQL):
		return header + "IF @synch_import IS NULL THEN " + body + "; END IF;"
	}
	return header + "BEGIN " + body + "; END;"
}
