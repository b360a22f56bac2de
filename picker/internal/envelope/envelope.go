// Package envelope interprets the JSON members that surround a list of records, in an API response or a saved copy
// of one. They are the only evidence that a well-formed list is incomplete, or stands for an error.
package envelope

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/picker"
)

// Member is a member of an envelope, at any depth outside arrays.
type Member struct {
	picker.Value
	// Path joins Name to the names of the enclosing objects with dots.
	Path, Name string
}

// IsSet reports whether the value is anything but null, false, 0 or empty.
func (m Member) IsSet() bool {
	return !slices.Contains([]string{"", "false", "0"}, string(bytes.Trim(m.Data, "[]{} \t\r\n")))
}

// ParseCount returns the value as a non-negative integer, which may be quoted.
func (m Member) ParseCount() (count int64, ok bool) {
	count, err := strconv.ParseInt(string(m.Data), 10, 64)
	return count, err == nil && count >= 0
}

// IsSuccess reports whether the value is a conventional status of success.
func (m Member) IsSuccess() bool {
	text := strings.ToLower(string(m.Data))
	return !m.IsSet() || strings.Trim(text, "0") == "" || slices.Contains(successValues, text)
}

func (m Member) isTopLevel() bool { return m.Path == m.Name }

// isNamed reports whether the member has the name, or is the "value" of an object that has it, as in Elasticsearch.
func (m Member) isNamed(name *regexp.Regexp) bool {
	parent, isValue := strings.CutSuffix(m.Path, ".value")
	return name.MatchString(m.Name) || isValue && name.MatchString(parent[strings.LastIndexByte(parent, '.')+1:])
}

// IsLinkList reports whether the member is a list of links with their relations, as in FHIR and OGC APIs.
func (m Member) IsLinkList() bool { return m.Kind == picker.List && linksName.MatchString(m.Name) }

func (m Member) hasNextLink() bool {
	type link struct{ Rel, Relation, Href, URL string }
	var links []link
	if m.IsLinkList() {
		_ = json.Unmarshal(m.Data, &links) // an element of another shape stays empty
	}
	return slices.ContainsFunc(links, func(l link) bool { return (l.Rel == "next" || l.Relation == "next") && l.Href+l.URL != "" })
}

var successValues = []string{"1", "200", "20000", "true", "ok", "none", "success", "succeeded", "successful", "成功"}

var (
	totalName = compileNames(`total_?(count|num|size|rows?|records?|elements|items|results|entries)?`,
		`(row|record|item)s?_?(count|total)|(@odata\.)?count|num_?found`)
	pageCountName = compileNames(`total_?pages?|last_?page|(num_?)?pages|page_?count`)
	moreName      = compileNames(`(has_?)?more|has_?next(_?page)?|(is_?)?truncated|exceededTransferLimit`)
	lastName      = compileNames(`(is_?)?last(_?page)?|is_?end|done`)
	nextName      = compileNames(`(@odata\.)?next_?(page|link|url|cursor|token|offset|page_?(token|url)|records_?url)?`)
	linksName     = compileNames(`_?links?`)
	statusName    = compileNames(`(status|result|ret|return|err|error)_?code|code|status|ret|errno`)
	errorName     = compileNames(`errors?`)
	errorCodeName = compileNames(`err(or)?_?code`)
	successName   = compileNames(`ok|success`)
	partialName   = compileNames(`incomplete(_?results)?|partial|timed_?out`)
)

func compileNames(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(` + strings.Join(patterns, "|") + `)$`)
}

// Envelope has the members outside the records, each object before its own members.
type Envelope []Member

// Find returns the first member that matches.
func (e Envelope) Find(matches func(Member) bool) (Member, bool) {
	index := slices.IndexFunc(e, matches)
	if index < 0 {
		return Member{}, false
	}
	return e[index], true
}

// Count is a number that a source states about itself, and the member or header that holds it.
type Count struct {
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

// MayCountOnePage reports whether the name, like "count", is one that some APIs use for the records of one page.
func (c Count) MayCountOnePage() bool {
	name := strings.ToLower(c.Name)
	return strings.HasSuffix(name, "count") && !strings.Contains(name, "total") && name != "@odata.count"
}

// FindTotal returns the number of records in all pages, or nil. Of several candidates it takes the
// largest, because "count" may be that of one page.
func (e Envelope) FindTotal() *Count { return e.findLargest(totalName) }

// FindPageCount returns the number of pages, or nil.
func (e Envelope) FindPageCount() *Count { return e.findLargest(pageCountName) }

func (e Envelope) findLargest(name *regexp.Regexp) (largest *Count) {
	for _, member := range e {
		value, isCount := member.ParseCount()
		if isCount && member.isNamed(name) && (largest == nil || value > largest.Value) {
			largest = &Count{Name: member.Path, Value: value}
		}
	}
	return largest
}

// FindMoreFlag returns a flag such as has_more that is set to the given answer, or one such as is_last
// that is set to the opposite.
func (e Envelope) FindMoreFlag(more bool) (Member, bool) {
	return e.Find(func(m Member) bool {
		value, err := strconv.ParseBool(string(m.Data))
		if err != nil {
			return false
		}
		return value == more && moreName.MatchString(m.Name) ||
			value != more && m.Kind == picker.Bool && lastName.MatchString(m.Name)
	})
}

// FindNext returns a cursor or a link to the next page.
func (e Envelope) FindNext() (Member, bool) {
	return e.Find(func(m Member) bool {
		return m.IsSet() && string(m.Data) != "-1" && nextName.MatchString(m.Name) || m.hasNextLink()
	})
}

// FindStatus returns the top-level member that holds the application's status code.
func (e Envelope) FindStatus() (Member, bool) {
	return e.Find(func(m Member) bool {
		return m.isTopLevel() && m.Kind != picker.Object && statusName.MatchString(m.Name)
	})
}

// FindError returns a top-level member that reports an error or a partial result.
// An error code counts only where there are no records, because each API has its own code for success.
func (e Envelope) FindError(hasRecords bool) (Member, bool) {
	return e.Find(func(m Member) bool {
		switch {
		case !m.isTopLevel():
			return false
		case successName.MatchString(m.Name):
			return string(m.Data) == "false"
		case partialName.MatchString(m.Name):
			return string(m.Data) == "true"
		case errorName.MatchString(m.Name):
			return m.IsSet() && (m.Kind != picker.Text || !m.IsSuccess())
		}
		return !hasRecords && errorCodeName.MatchString(m.Name) && m.IsSet()
	})
}
