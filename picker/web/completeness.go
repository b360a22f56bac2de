package web

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/picker/internal/envelope"
	"github.com/synch4go/synch/report"
)

// maxPasses limits how often the pages are read when absent rows are deleted.
const maxPasses = 3

const nextPageHeader = "X-Next-Page"

var totalHeaders = []string{"X-Total-Count", "X-Total", "X-WP-Total", "Total-Count", "Content-Range"}

// findTotal returns the number of records that a response says there are in all pages, or nil.
func (a *api) findTotal(p *page) (*envelope.Count, *report.Fault) {
	path := a.source.Total
	switch {
	case path == nil:
		return cmp.Or(p.envelope.FindTotal(), findTotalHeader(p.header)), nil
	case *path == "":
		return nil, nil
	}
	member, _ := p.envelope.Find(func(m envelope.Member) bool { return m.Path == *path })
	value, isCount := member.ParseCount()
	if isCount {
		return &envelope.Count{Name: *path, Value: value}, nil
	}
	if len(p.records) > 0 {
		return nil, report.New(report.APINoTotal, "path", *path)
	}
	return nil, nil
}

func findTotalHeader(header http.Header) *envelope.Count {
	for _, name := range totalHeaders {
		text := header.Get(name)
		if strings.HasPrefix(text, "bytes") {
			continue
		}
		text = text[strings.LastIndexByte(text, '/')+1:] // Content-Range is FIRST-LAST/TOTAL
		value, isCount := envelope.Member{Value: picker.Value{Data: []byte(text)}}.ParseCount()
		if isCount {
			return &envelope.Count{Name: name, Value: value}
		}
	}
	return nil
}

// progress is what the pages of one pass have shown so far. It is part of a checkpoint.
type progress struct {
	// RecordCount is unknown, and negative, after a checkpoint that was written without it.
	RecordCount int64 `json:"record_count"`
	// Total is the smallest that came with records: a record inserted during the read may not be among those read.
	Total     *envelope.Count `json:"total,omitempty"`
	PageCount *envelope.Count `json:"page_count,omitempty"`
	// Status is the application's status code on the last page with records.
	Status string `json:"status,omitempty"`
	// IsTotalAmbiguous says that Total may count only the one page with records that has been read.
	IsTotalAmbiguous bool `json:"total_ambiguous,omitempty"`
	// MoreFlag names the flag by which the latest page reports more records, and NextField its cursor or link.
	MoreFlag  string `json:"more_flag,omitempty"`
	NextField string `json:"next_field,omitempty"`
}

// addPage returns the progress after a page.
func (a *api) addPage(before progress, p *page) (progress, *report.Fault) {
	after, hasRecords := before, len(p.records) > 0
	if before.RecordCount >= 0 {
		after.RecordCount += int64(len(p.records))
	}
	total, fault := a.findTotal(p)
	if total != nil && (before.Total == nil || hasRecords && total.Value < before.Total.Value) {
		after.Total = total
	}
	if hasRecords {
		status, _ := p.envelope.FindStatus()
		after.Status = a.show(status.Value)
		after.IsTotalAmbiguous = before.RecordCount == 0 && a.source.Total == nil && total != nil && total.MayCountOnePage()
	}
	flag, _ := p.envelope.FindMoreFlag(true)
	after.MoreFlag, after.NextField = a.secrets.scrub(flag.Path), ""
	if !p.isLast() {
		after.NextField = a.secrets.scrub(cmp.Or(p.findNextField(), a.paging.Next))
	}
	if hasRecords && a.source.Total == nil {
		after.PageCount = p.envelope.FindPageCount()
	}
	return after, fault
}

func (p progress) hasReachedTotal() bool {
	// A smaller total is no evidence: it may count one page, or be capped.
	return p.Total != nil && p.Total.Value > 0 && p.RecordCount == p.Total.Value && !p.IsTotalAmbiguous
}

// isLast reports whether a flag says that no page follows, and none says otherwise.
func (p *page) isLast() bool {
	_, hasMore := p.envelope.FindMoreFlag(true)
	_, isLast := p.envelope.FindMoreFlag(false)
	return isLast && !hasMore
}

// findNextField returns the header or the member that names a next page, or "".
func (p *page) findNextField() string {
	switch {
	case p.link != "":
		return "Link header"
	case p.header.Get(nextPageHeader) != "":
		return nextPageHeader
	}
	next, _ := p.envelope.FindNext()
	return next.Path
}

// checkAnnouncedPage refuses an empty last page if the previous page reported more records.
// Many APIs give a cursor or a link with their last records, so after those only a response with no body is refused.
func checkAnnouncedPage(previous progress, p *page) *report.Fault {
	field := previous.MoreFlag
	if p.status == http.StatusNoContent {
		field = cmp.Or(field, previous.NextField)
	}
	if field == "" {
		return nil
	}
	return report.New(report.APIMissingPage, "field", field)
}

// checkLastPage refuses to end a pass at a page if the responses show that records are missing.
func (r *reader) checkLastPage(at place, p *page, read progress) *report.Fault {
	if r.paging.Style == singlePage {
		return nil
	}
	isEmpty := len(p.records) == 0
	trustsEnd := isEmpty && r.paging.StopAtEmpty
	flag, hasMore := p.envelope.FindMoreFlag(true)
	if hasMore && !trustsEnd && (!isEmpty || !read.hasReachedTotal()) {
		return r.newUnreadPagesFault(flag.Path)
	}
	if r.paging.Style == "" {
		if field := p.findNextField(); field != "" {
			return r.newUnreadPagesFault(field)
		}
		if p.status == http.StatusPartialContent && read.Total == nil {
			return r.newUnreadPagesFault("HTTP 206")
		}
	}
	if isEmpty && !trustsEnd && r.source.OK == nil && !read.hasReachedTotal() {
		status, _ := p.envelope.FindStatus()
		if !status.IsSuccess() && r.show(status.Value) != read.Status {
			return report.New(report.APIEmptyWithStatus, "field", status.Path, "local", r.show(status.Value))
		}
	}
	pageCount := at.Page
	if isEmpty {
		pageCount--
	}
	if read.PageCount != nil && pageCount < read.PageCount.Value {
		return r.newCountFault(pageCount, read.PageCount)
	}
	if !isEmpty || trustsEnd || p.isLast() || read.hasReachedTotal() {
		return nil
	}
	// An empty page gives no count by which to advance an offset.
	next, _ := p.envelope.FindNext()
	if field := p.findNextField(); r.paging.Style == byOffset && field != "" && string(next.Data) != strconv.FormatInt(at.Number, 10) {
		return r.newUnreadPagesFault(field)
	}
	return checkAnnouncedPage(at.Progress, p)
}

func (a *api) newUnreadPagesFault(field string) *report.Fault {
	return report.New(report.APIEndsEarly, "field", a.secrets.scrub(field))
}

func (a *api) newCountFault(found int64, expected *envelope.Count) *report.Fault {
	return report.New(report.APIBelowTotal, "found", report.Number(found),
		"field", a.secrets.scrub(expected.Name), "expected", report.Number(expected.Value))
}

// checkPageSize detects a server that caps the page size but still skips the requested size for each page.
// Page 2 at the capped size must be the page 2 that was read.
func (r *reader) checkPageSize(ctx context.Context, second place, p *page) *report.Fault {
	size := second.Progress.RecordCount
	if r.paging.Style != byPage || size <= 0 || size >= r.paging.Size {
		return nil
	}
	capped := *r.api
	capped.paging.Size = size
	probe, fault := capped.read(ctx, second, 0)
	if fault == nil && len(probe.records) > 0 && digest(probe.records) != digest(p.records) {
		return report.New(report.APIPageSizeCapped, "size", report.Number(size))
	}
	return nil
}

// passHistory has the records of every pass over the pages. A delete during the read shifts a record to a page
// that was already read, and no response shows that. So the pages are read until a pass finds nothing new.
// That includes cursors and links, which may encode an offset.
type passHistory struct {
	// lastPass maps the hash of a record to the last pass that had it.
	lastPass map[uint64]uint8
	pass     uint8
	// hasNew says that this pass found a record that no earlier one did, and hasDuplicate that it found one twice.
	hasNew, hasDuplicate bool
}

// filterPage returns all the records in the first pass, and only the new ones in a later pass.
func (h *passHistory) filterPage(records [][]byte) (kept [][]byte) {
	// Equal records in one response are separate records, which the total counts.
	occurrences := make(map[uint64]uint64, len(records))
	for _, record := range records {
		hash := xxh3.Hash(record)
		occurrences[hash]++
		hash += occurrences[hash]
		lastPass := h.lastPass[hash]
		h.lastPass[hash] = h.pass
		h.hasNew = h.hasNew || lastPass == 0
		h.hasDuplicate = h.hasDuplicate || lastPass == h.pass
		if lastPass == 0 || h.pass == 1 {
			kept = append(kept, record)
		}
	}
	return kept
}

// finishPass returns the first page of another pass, or nil if the read is complete.
func (r *reader) finishPass(read progress) (*place, *report.Fault) {
	recordCount := read.RecordCount
	if h := r.history; h != nil {
		switch {
		case h.hasNew && h.pass < maxPasses:
			h.pass++
			h.hasNew, h.hasDuplicate = false, false
			clear(r.copies)
			clear(r.tokens)
			return new(r.getFirstPage()), nil
		case h.hasNew && h.hasDuplicate:
			return nil, report.New(report.APIUnstableOrder, "count", report.Number(maxPasses))
		}
		recordCount = min(recordCount, int64(len(h.lastPass)))
	}
	if r.paging.Style != singlePage && read.Total != nil && recordCount >= 0 && recordCount < read.Total.Value {
		return nil, r.newCountFault(recordCount, read.Total)
	}
	return nil, nil
}
