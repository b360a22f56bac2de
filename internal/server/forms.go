package server

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/synch4go/synch/internal/tomledit"
	"github.com/synch4go/synch/report"
)

// A form sends every field, edited or not. So it carries the version of the settings that it showed, and is refused
// if they have changed since. Otherwise only the fields that differ from what it showed are written.

// computeVersion returns a digest of settings.
func computeVersion(settings any) string {
	text, _ := json.Marshal(settings) // settings are plain data
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// checkVersion refuses a form that showed other settings than the current ones.
func (r *request) checkVersion(settings any) error {
	if r.field("version") != computeVersion(settings) {
		return report.New(report.EditedMeanwhile)
	}
	return nil
}

// normalizeText removes what a round trip through a browser changes.
func normalizeText(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}

// isEdited reports whether a field differs from the value that the form showed.
func (r *request) isEdited(field, shown string) bool {
	return normalizeText(r.field(field)) != normalizeText(shown)
}

func formatList(entries []string) string { return strings.Join(entries, ", ") }

// emptyList stands in a field for an empty list, where that differs from an absent one.
const emptyList = "[]"

func formatOptionalList(entries []string) string {
	if entries != nil && len(entries) == 0 {
		return emptyList
	}
	return formatList(entries)
}

// putOptionalList writes a field that [formatOptionalList] filled, if it was edited. Its name is the last part of path.
func (r *request) putOptionalList(d *tomledit.Document, shown []string, path ...string) {
	field := path[len(path)-1]
	switch entries := r.list(field); {
	case !r.isEdited(field, formatOptionalList(shown)):
	case slices.Equal(entries, []string{emptyList}):
		tomledit.Set(d, path, []string{})
	default:
		put(d, entries, path...)
	}
}
