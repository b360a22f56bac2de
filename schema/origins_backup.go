package schema

import "strings"

const originsBackupPrefix = originsPrefix + "of_"

// GetOriginsBackupName returns the name that a backup gives the origins of table n.
// [Name.Origins] would not do, because a restore on another engine may give n another name.
func (n Name) GetOriginsBackupName() Name {
	return Name{Schema: n.Schema, Table: originsBackupPrefix + n.Table}
}

// ParseOriginsBackupName is the inverse of [Name.GetOriginsBackupName].
func (n Name) ParseOriginsBackupName() (table Name, isOrigins bool) {
	n.Table, isOrigins = strings.CutPrefix(n.Table, originsBackupPrefix)
	return n, isOrigins
}

// PrintColumn names the column of [Origin.Print].
const PrintColumn = "synch_print"

// A row's print depends on its engine's types. So for a row that is as it came from its origin, a backup has a
// placeholder, which a restore replaces with the print there. Placeholders are the even numbers in this range; prints are odd.
const (
	MinPrintPlaceholder int64 = 1 << 32
	MaxPrintPlaceholder int64 = 1<<33 - 1
)

// MakePrintPlaceholder keeps 31 bits of rowPrint, so that a backup has the origin again whenever the row changes.
func MakePrintPlaceholder(rowPrint int64) int64 {
	return MinPrintPlaceholder | rowPrint&(MinPrintPlaceholder-2)
}

// IsPrintPlaceholder reports whether value is a result of [MakePrintPlaceholder].
func IsPrintPlaceholder(value int64) bool { return value == MakePrintPlaceholder(value) }
