package importer

import (
	"regexp"
	"strings"
)

var (
	insertsStaged = regexp.MustCompile(`(?i)\b(INTO|INSERT|REPLACE)\s+\{staged\}`)
	// An UPDATE names its target before SET; MySQL may join it with other tables there.
	updateTargets = regexp.MustCompile(`(?is)\bUPDATE\b([^;]*?)\bSET\b`)
)

// mayWriteStaged reports whether a table's before_merge SQL may change a column of the staged rows: it inserts into
// {staged}, or it updates {staged} and names the column. An audit compares every other column, so a
// write that goes unrecognised is reported as a difference, and never hides one.
func mayWriteStaged(sql, column string) bool {
	if insertsStaged.MatchString(sql) {
		return true
	}
	for _, match := range updateTargets.FindAllStringSubmatch(sql, -1) {
		if strings.Contains(match[1], "{staged}") {
			name := regexp.MustCompile(`(?i)(^|[^\pL\pN_])` + regexp.QuoteMeta(column) + `($|[^\pL\pN_])`)
			return name.MatchString(sql)
		}
	}
	return false
}
