package mysql

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
)

const importFlag = "@synch_import"

func (c *conn) SetImportFlag(ctx context.Context, isImporting bool) error {
	value := "NULL"
	if isImporting {
		value = "1"
	}
	return engine.ExecAll(ctx, c, "SET "+importFlag+" = "+value)
}

// triggerReader finds the tables that triggers write. A trigger cannot run dynamic SQL, so its text and
// that of the routines which it calls name them all. Names are in lower case.
type triggerReader struct {
	*conn
	database string
	// tables has several for a name where they differ only in letter case.
	tables map[string][]schema.Name
	// objects has every name in the database, views included.
	objects map[string]bool
	// routines has the bodies of each name. One is empty if the user may not read it.
	routines map[string][]string
	// isHiddenFunction caches the answers of checkHiddenFunction.
	isHiddenFunction map[string]bool
}

func (c *conn) ListTriggers(ctx context.Context, catalog *schema.Catalog) (map[schema.Name][]engine.Trigger, error) {
	r := &triggerReader{conn: c, tables: map[string][]schema.Name{}, objects: map[string]bool{},
		routines: map[string][]string{}, isHiddenFunction: map[string]bool{}}
	for _, t := range catalog.Tables {
		name := strings.ToLower(t.Name.String())
		r.tables[name] = append(r.tables[name], t.Name)
	}
	for _, name := range catalog.Taken {
		r.objects[strings.ToLower(name.Table)] = true
	}
	var definitions [][]string
	err := c.each(ctx, `SELECT event_object_table, trigger_name, event_manipulation, action_statement, event_object_schema
FROM information_schema.triggers WHERE event_object_schema = DATABASE() ORDER BY trigger_name`,
		func(row []string) { definitions = append(definitions, row) })
	if err == nil && definitions != nil {
		err = c.each(ctx, `SELECT LOWER(routine_name), routine_definition FROM information_schema.routines WHERE routine_schema = DATABASE()`,
			func(row []string) { r.routines[row[0]] = append(r.routines[row[0]], row[1]) })
	}
	if err != nil {
		return nil, err
	}
	triggers := map[schema.Name][]engine.Trigger{}
	for _, row := range definitions {
		trigger := engine.Trigger{Name: row[1], OnUpdate: strings.Contains(row[2], "UPDATE"), OnDelete: strings.Contains(row[2], "DELETE")}
		r.database = strings.ToLower(row[4])
		r.addTargets(ctx, &trigger, row[3], map[string]bool{})
		table := schema.Name{Table: row[0]}
		triggers[table] = append(triggers[table], trigger)
	}
	for _, t := range catalog.Tables {
		if t.HasTriggers && triggers[t.Name] == nil {
			triggers[t.Name] = []engine.Trigger{{OnUpdate: true, HasUnknownTargets: true}}
		}
	}
	return triggers, nil
}

// splitWords returns the words, quoted names and signs of a body in lower case, with a dot as a word of its own.
func splitWords(body string) (words []string) {
	for body != "" {
		match := token.FindStringSubmatch(body)
		text := cmp.Or(identifier.FindString(body), match[0])
		body = body[len(text):]
		switch {
		case match[1] != "":
		case text[0] == '.' && len(text) > 1:
			words = append(words, ".", strings.ToLower(text[1:]))
		default:
			words = append(words, strings.ToLower(text))
		}
	}
	return words
}

// identifier matches a whole name, which token would split at a dollar sign, a symbol or a doubled quote.
var identifier = regexp.MustCompile("^(?:[.@]?[\\w$\\x{80}-\\x{FFFF}]+|(?:`[^`]*`)+)")

func unquoteName(word string) string {
	if quote := word[:1]; len(word) > 1 && (quote == "`" || quote == `"`) {
		return strings.ReplaceAll(word[1:len(word)-1], quote+quote, quote)
	}
	return word
}

// isOtherDatabase reports whether the words begin with a name that another database qualifies.
// The triggers and routines there are not read, and may write any table.
func (r *triggerReader) isOtherDatabase(words []string) bool {
	return len(words) > 2 && words[1] == "." && unquoteName(words[0]) != r.database
}

// addTargets adds to a trigger what a body writes. Visited has the routines that are already counted.
func (r *triggerReader) addTargets(ctx context.Context, trigger *engine.Trigger, body string, visited map[string]bool) {
	trigger.HasUnknownTargets = trigger.HasUnknownTargets || body == ""
	words := splitWords(body)
	for i, word := range words {
		previous, rest := words[max(i-1, 0)], words[i+1:]
		isCall := previous == "call" || len(rest) > 0 && rest[0] == "("
		name := unquoteName(word)
		trigger.ChangesExistingRows = trigger.ChangesExistingRows || word == "update" || word == "delete" || word == "replace" && !isCall
		switch {
		case word == importFlag:
			trigger.TestsImportFlag = true
		case (word == "insert" || word == "replace") && !isCall:
			r.addInsertTarget(trigger, rest)
		case word == "update" && previous != "key" && previous != "for":
			r.addNamedTables(trigger, rest, "set")
		case word == "delete":
			r.addNamedTables(trigger, rest, "where")
		case isCall && r.isOtherDatabase(words[max(i-2, 0):]) && previous == ".":
			trigger.HasUnknownTargets = true
		case !isCall || visited[name]:
		case r.routines[name] != nil:
			visited[name] = true
			for _, routine := range r.routines[name] {
				r.addTargets(ctx, trigger, routine, visited)
			}
		case previous == "call" || previous != "into" && !r.objects[name] && r.checkHiddenFunction(ctx, word):
			trigger.HasUnknownTargets = true
		}
	}
}

var statementModifiers = []string{"low_priority", "high_priority", "delayed", "quick", "ignore", "into"}

// addInsertTarget takes the words after INSERT or REPLACE.
func (r *triggerReader) addInsertTarget(trigger *engine.Trigger, words []string) {
	words = words[max(0, slices.IndexFunc(words, func(word string) bool { return !slices.Contains(statementModifiers, word) })):]
	wordCount := 1
	if len(words) > 2 && words[1] == "." {
		wordCount = 3
	}
	r.addNamedTables(trigger, words[:min(len(words), wordCount)], "")
}

// addNamedTables adds the tables among the words up to a keyword. A view there may stand for any table, and so may an unknown name.
func (r *triggerReader) addNamedTables(trigger *engine.Trigger, words []string, lastKeyword string) {
	targetCount, isTableExpected := len(trigger.Targets), true
	for i, word := range words {
		if word == lastKeyword || word == ";" {
			break
		}
		tables := r.tables[unquoteName(word)]
		trigger.Targets = append(trigger.Targets, tables...)
		isView := tables == nil && r.objects[unquoteName(word)]
		trigger.HasUnknownTargets = trigger.HasUnknownTargets || isView || isTableExpected && r.isOtherDatabase(words[i:])
		isTableExpected = slices.Contains(statementModifiers, word) || slices.Contains([]string{"from", "using", "join", "straight_join", ","}, word)
	}
	trigger.HasUnknownTargets = trigger.HasUnknownTargets || len(trigger.Targets) == targetCount
}

// checkHiddenFunction reports whether a word may be a stored function that the catalog hides from this user.
// The server then denies a call of it, while a keyword or a built-in function gives another error or none.
func (r *triggerReader) checkHiddenFunction(ctx context.Context, word string) bool {
	isHidden, isCached := r.isHiddenFunction[word]
	if isCached {
		return isHidden
	}
	statement, err := r.session.PrepareContext(ctx, "SELECT "+word+"()")
	if err == nil {
		err = statement.Close()
	}
	const executeDenied = 1370
	serverError, isAnswer := errors.AsType[*mysql.MySQLError](err)
	isHidden = err != nil && (!isAnswer || serverError.Number == executeDenied)
	r.isHiddenFunction[word] = isHidden
	return isHidden
}
