package web

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/picker/internal/envelope"
	"github.com/synch4go/synch/report"
)

// page is a good answer, taken apart.
type page struct {
	answer
	root     node
	envelope envelope.Envelope
	records  [][]byte
	// link is the next one, if the Link header has it.
	link string
}

// node is a value in an answer. An object has its members, and a list stays as its text.
type node struct {
	picker.Value
	name    string
	members []node
}

// maxDepth limits the objects that are opened, each of which is scanned once more.
const maxDepth = 16

func parse(body []byte) (root node, isJSON bool) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	// A name that a record repeats is that record's fault alone.
	if !jsontext.Value(body).IsValid(jsontext.AllowDuplicateNames(true)) {
		return root, false
	} else if body[0] == '[' {
		return node{Value: picker.Value{Kind: picker.List, Data: body}}, true
	}
	decoder := picker.NewJSON()
	root.Value = decoder.Root(body)
	root.open(decoder, maxDepth)
	return root, true
}

func (n *node) open(decoder picker.Decoder, depth int) {
	if n.Kind == picker.Object && depth > 0 {
		_ = decoder.Members(n.Value, func(name []byte, v picker.Value) { // the text is valid
			member := node{Value: v, name: string(name)}
			member.open(decoder, depth-1)
			n.members = append(n.members, member)
		})
	}
}

// at returns the value at a path. A name may itself have dots, as @odata.nextLink does.
func (n node) at(path string) (node, bool) {
	if path == "" {
		return n, true
	}
	for _, member := range n.members {
		if rest, within := strings.CutPrefix(path+".", member.name+"."); within {
			if found, ok := member.at(strings.TrimSuffix(rest, ".")); ok {
				return found, true
			}
		}
	}
	return node{}, false
}

// find returns the first value, outside lists, that fits.
func (n node) find(fits func(node) bool) (path string, found node) {
	for _, member := range n.members {
		if fits(member) {
			return member.name, member
		} else if path, found = member.find(fits); path != "" {
			return member.name + "." + path, found
		}
	}
	return "", node{}
}

// listMembers returns the members at every depth outside lists.
func (n node) listMembers(prefix string) (members envelope.Envelope) {
	for _, member := range n.members {
		path := prefix + member.name
		members = append(members, envelope.Member{Value: member.Value, Path: path, Name: member.name})
		members = append(members, member.listMembers(path+".")...)
	}
	return members
}

// isRepeated reports whether two members have the path. The records of the second would be ignored.
func isRepeated(members envelope.Envelope, path string) bool {
	hasPath := func(m envelope.Member) bool { return m.Path == path }
	return slices.ContainsFunc(members[slices.IndexFunc(members, hasPath)+1:], hasPath)
}

func (n node) isSet() bool { return envelope.Member{Value: n.Value}.IsSet() }

var (
	messageName = regexp.MustCompile(`(?i)(msg|message|^error|^error_?description|^detail|^reason)$`)
	onwardName  = regexp.MustCompile(`(?i)next|more$|^cursor$|^after$|continuation`)
)

// says returns the API's own words on an error, if it has any.
func (a *api) says(root node) string {
	_, message := root.find(func(n node) bool { return n.Kind == picker.Text && n.isSet() && messageName.MatchString(n.name) })
	return a.show(message.Value)
}

func (a *api) show(v picker.Value) string {
	return fmt.Sprintf("%.200s", a.secrets.scrub(string(v.Data)))
}

func (a *api) read(ctx context.Context, at place, retries int) (*page, *report.Fault) {
	got, fault := a.fetch(ctx, at, retries)
	if fault != nil {
		return nil, fault
	}
	p := &page{answer: got, link: nextLink(got.header)}
	if got.status == http.StatusNoContent {
		return p, nil
	}
	var isJSON bool
	if p.root, isJSON = parse(got.body); !isJSON {
		detail := "not JSON in UTF-8, or is cut off"
		if text := bytes.TrimSpace(got.body); len(text) == 0 {
			detail = "empty"
		} else if text[0] == '<' {
			detail = "HTML or XML, not JSON"
		}
		return nil, report.New(report.APINotJSON, "detail", detail)
	}
	list, found := p.root.at(a.source.Records)
	p.envelope = p.root.listMembers("")
	if isRepeated(p.envelope, a.source.Records) {
		return nil, report.New(report.APIRepeatedMember, "path", a.source.Records)
	}
	if detail := a.errorIn(p, list); detail != "" {
		return nil, report.New(report.APIError, "detail", detail, "local", a.says(p.root))
	}
	// Only ok can tell a list that is left out from an error. On the first page, the path may be mistyped.
	if list.Kind == picker.Null && a.source.OK != nil && (found || at.Page > 1) {
		return p, nil
	} else if list.Kind != picker.List {
		nearest, _ := p.root.find(func(n node) bool { return n.Kind == picker.List })
		return nil, report.New(report.APINoRecords, "path", a.source.Records, "local", a.says(p.root), "nearest", a.secrets.scrub(nearest))
	}
	decoder := picker.NewJSON()
	_ = decoder.Members(list.Value, func(_ []byte, record picker.Value) { // the text is valid
		switch record.Kind {
		case picker.Null:
			record.Data = []byte("null")
		case picker.Text:
			record.Data, _ = decoder.JSON(record)
		}
		p.records = append(p.records, record.Data)
	})
	return p, nil
}

// errorIn says what shows an answer to be an error: ok or, without it, a member with one of the usual names.
func (a *api) errorIn(p *page, list node) string {
	if ok := a.source.OK; ok != nil {
		switch value, _ := p.root.at(ok.Field); {
		case value.Kind == picker.Null:
			return "it has no " + ok.Field
		case string(value.Data) != ok.Equals.Text:
			return ok.Field + " is " + a.show(value.Value) + ", not " + ok.Equals.Text
		}
		return ""
	}
	if member, found := p.envelope.FindError(list.isSet()); found {
		return member.Name + " is " + a.show(member.Value)
	}
	return ""
}

// token returns the cursor or the link of the next page, or "" if there is none.
func (a *api) token(p *page, isFirst bool) (string, *report.Fault) {
	next, found := node{Value: picker.Value{Kind: picker.Text, Data: []byte(p.link)}}, p.link != ""
	if a.paging.Next != "" {
		next, found = p.root.at(a.paging.Next)
	}
	// A mistyped path would make the first page pass for all there is.
	if !found && isFirst {
		if path, _ := p.root.find(func(n node) bool { return n.Kind != picker.Object && n.isSet() && onwardName.MatchString(n.name) }); path != "" {
			return "", report.New(report.APIUnreadPages, "detail", "its answer has "+a.secrets.scrub(path)+", but nothing where next says")
		} else if p.link != "" {
			return "", report.New(report.APIUnreadPages, "detail", `its Link header names a next page, for which style is "link" with no next`)
		}
	}
	switch {
	case len(next.Data) == 0, next.Kind == picker.Bool && !next.isSet():
		return "", nil
	case a.paging.Style == byCursor && next.Kind != picker.Bool:
		if text, err := picker.NewJSON().JSON(next.Value); err == nil {
			return string(text), nil
		}
	case next.Kind == picker.Text:
		if link, err := p.url.Parse(string(next.Data)); err == nil {
			link.User, link.Fragment, link.RawQuery = nil, "", a.secrets.respell(link.RawQuery)
			return link.String(), nil
		}
	}
	return "", report.New(report.APIUnreadPages, "detail", "what it gives for the next page is not a "+a.paging.Style)
}

// A link may have commas and semicolons, so the header cannot be split at them.
var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:[^<"]|"(?:[^"\\]|\\.)*")*)`)
	linkParam = regexp.MustCompile(`;\s*([^\s=;,]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s;,]*)`)
)

func nextLink(header http.Header) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		for _, param := range linkParam.FindAllStringSubmatch(strings.ToLower(link[2]), -1) {
			if param[1] == "rel" && slices.Contains(strings.Fields(strings.Trim(param[2], `"'`)), "next") {
				return link[1]
			}
		}
	}
	return ""
}
