package oracle

import (
	"regexp"
	"slices"
	"strings"
)

var (
	alterTable = regexp.MustCompile(`^ALTER TABLE "APP"\."([^"]+)" (RENAME TO|RENAME COLUMN|ADD|MODIFY) \(?("([^"]+)" ?(?:TO "([^"]+)")?.*)$`)
	commentOn  = regexp.MustCompile(`^COMMENT ON \w+ "APP"\."([^"]+)"(?:\."([^"]+)")? IS '(.*)'$`)
)

// alter runs a match of alterTable. The places are those of a name in the dictionary's rows.
func (f *Fake) alter(m []string) error {
	const tableAt, columnAt, nullableAt = 1, 2, 10
	t, name := f.table(m[1]), m[4]
	place := slices.IndexFunc(t.columns, func(row []any) bool { return row[columnAt] == name })
	switch change := m[2]; change {
	case "RENAME TO":
		t.name = name
		for _, row := range slices.Concat(t.columns, t.constraints, t.comments) {
			row[tableAt] = name
		}
	case "RENAME COLUMN":
		for _, row := range slices.Concat(t.columns, t.comments) {
			if row[columnAt] == name {
				row[columnAt] = m[5]
			}
		}
	case "ADD":
		line := columnLine.FindStringSubmatch(m[3])
		t.columns, m[3] = append(t.columns, t.column(line)), `"`+name+`" `+storedAs(line[2], line[3], line[4])
	default:
		changed := t.column(columnLine.FindStringSubmatch(strings.TrimSuffix(m[3], ")")))
		changed[nullableAt] = t.columns[place][nullableAt]
		t.columns[place] = changed
		return nil
	}
	return f.store.db.Exec(`ALTER TABLE "` + m[1] + `" ` + m[2] + " " + m[3])
}
