package file

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/picker/internal/envelope"
	"github.com/synch4go/synch/report"
)

// Limits on how much of a JSON file's envelope is interpreted.
const (
	maxEnvelopeDepth   = 8
	maxEnvelopeMembers = 10_000
)

// readEnvelopeMember consumes the value of a member that is not on the path to the records, and adds it to the envelope.
// Arrays and objects may be of any size, so one element stands for their content.
func (j *jsonFile) readEnvelopeMember(parents []string, name string) error {
	if len(parents) > maxEnvelopeDepth || len(j.envelope) >= maxEnvelopeMembers {
		return j.decoder.SkipValue()
	}
	path := append(slices.Clip(parents), name)
	member := envelope.Member{Path: strings.Join(path, "."), Name: name}
	kind := j.decoder.PeekKind()
	switch kind {
	case '{':
		member.Kind = picker.Object
	case '[':
		member.Kind = picker.List
	}
	if kind != '{' && kind != '[' || member.IsLinkList() {
		value, err := j.decoder.ReadValue()
		if err != nil {
			return err
		}
		member.Value = picker.NewJSON().Root(bytes.Clone(value))
		j.envelope = append(j.envelope, member)
		return nil
	}
	_, err := j.decoder.ReadToken()
	isOpen := func() bool { return j.decoder.PeekKind() != '}' && j.decoder.PeekKind() != ']' }
	if isOpen() {
		member.Data = []byte("…")
	}
	j.envelope = append(j.envelope, member)
	for err == nil && isOpen() {
		if kind == '[' {
			err = j.decoder.SkipValue()
			continue
		}
		var token jsontext.Token
		token, err = j.decoder.ReadToken()
		if err == nil {
			err = j.readEnvelopeMember(path, token.String())
		}
	}
	if err == nil {
		_, err = j.decoder.ReadToken()
	}
	return err
}

// checkEnvelope refuses to delete rows on the evidence of a saved API response that is one page of several, or an error.
func (j *jsonFile) checkEnvelope() error {
	if !j.in.DeletesAbsent {
		return nil
	}
	refuse := func(path string) error { return j.in.fault(report.FileIncomplete, "field", path) }
	if member, found := j.envelope.FindError(j.count > 0); found {
		return refuse(member.Path)
	}
	if status, _ := j.envelope.FindStatus(); j.count == 0 && !status.IsSuccess() {
		return refuse(status.Path)
	}
	if total := j.envelope.FindTotal(); total != nil && total.Value > j.count {
		return refuse(total.Name)
	}
	if pageCount := j.envelope.FindPageCount(); pageCount != nil && pageCount.Value > 1 {
		return refuse(pageCount.Name)
	}
	if member, found := j.envelope.FindMoreFlag(true); found {
		return refuse(member.Path)
	}
	if member, found := j.envelope.FindNext(); found {
		return refuse(member.Path)
	}
	return nil
}

// listMembers returns the members of an object, and those of the objects within it. The text must be valid.
func listMembers(decoder picker.Decoder, object picker.Value, prefix string, depth int) (members envelope.Envelope) {
	_ = decoder.Members(object, func(name []byte, value picker.Value) {
		path := prefix + string(name)
		members = append(members, envelope.Member{Value: value, Path: path, Name: string(name)})
		if value.Kind == picker.Object && depth > 0 {
			members = append(members, listMembers(decoder, value, path+".", depth-1)...)
		}
	})
	return members
}

// countColumns returns how many of the members fill a column. It is zero in a feed, which has no table to match.
func (in *input) countColumns(members envelope.Envelope) (columnCount int) {
	for _, member := range members {
		if in.Wanted != nil && in.Wanted(member.Path) {
			columnCount++
		}
	}
	return columnCount
}

// isLoaded reports whether a column or a child table takes the member at a path, or an object that encloses it.
func (in *input) isLoaded(path string) bool {
	named := slices.Collect(maps.Values(in.Source.Fields))
	for _, child := range in.Source.Table {
		named = append(named, child.From)
	}
	if slices.ContainsFunc(named, func(other string) bool { return strings.HasPrefix(other+".", path+".") }) {
		return true
	}
	for end, character := range path + "." {
		if character == '.' && in.Wanted != nil && in.Wanted(path[:end]) {
			return true
		}
	}
	return false
}

// checkWrapper refuses a file's first object if it may be the envelope of the records, and not a record itself.
func (j *jsonFile) checkWrapper(object []byte) error {
	decoder := picker.NewJSON()
	members := listMembers(decoder, decoder.Root(object), "", maxEnvelopeDepth)
	columnCount := j.in.countColumns(members)
	// Taken for the only record, this object would delete every other row.
	deletesAll := j.in.DeletesAbsent && j.isAtEnd()
	fitsTable := func(object picker.Value) bool {
		return j.in.countColumns(listMembers(decoder, object, "", 1)) >= max(1, columnCount)
	}
	var candidate string
	for _, member := range members {
		if j.in.isLoaded(member.Path) {
			continue
		}
		if member.Kind != picker.List {
			// The records may be null, a single object, or the values of one.
			isNull := member.Kind == picker.Null && member.Path == member.Name
			isRecord := member.Kind == picker.Object && fitsTable(member.Value)
			if deletesAll && j.in.Wanted != nil && (isNull || isRecord) {
				candidate = cmp.Or(candidate, member.Path)
			}
			continue
		}
		var first picker.Value
		_ = decoder.Members(member.Value, func(_ []byte, element picker.Value) { // the text is valid
			if first.Kind == picker.Null {
				first = element
			}
		})
		isObject := first.Kind == picker.Object
		if isObject && fitsTable(first) {
			return j.in.fault(report.WhichList, "field", member.Path)
		}
		if j.in.Wanted != nil && columnCount == 0 || deletesAll && (isObject || !member.IsSet()) {
			candidate = cmp.Or(candidate, member.Path)
		}
	}
	if candidate != "" {
		return j.in.fault(report.WhichList, "field", candidate)
	}
	member, isError := members.FindError(false)
	if isError && deletesAll && !j.in.isLoaded(member.Path) {
		return j.in.fault(report.FileIncomplete, "field", member.Path)
	}
	return nil
}

// isAtEnd reports whether no value follows. It invalidates the value that was read last.
func (j *jsonFile) isAtEnd() bool { return j.decoder.PeekKind() == 0 }
