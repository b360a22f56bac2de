// Package web reads the records of an HTTP API that answers in JSON, page by page.
//
// Rows that a read leaves out may be deleted, so whatever only looks like the end is a fault.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
)

const (
	// maxCopies is how often one page may come. New records can push a whole page into the next one's place.
	maxCopies = 2
	// maxEmpty is how many consecutive empty pages may each lead to another, before the read is refused as endless.
	maxEmpty = 1000
)

// place says how to ask for a page.
type place struct {
	// Page counts the pages, from one.
	Page int64 `json:"page"`
	// Number is the page number or the offset. Token is the link, or the JSON of the cursor.
	Number int64  `json:"number,omitempty"`
	Token  string `json:"token,omitempty"`
	// Progress covers the pages before this one.
	Progress progress `json:"progress"`
}

// position is a place, and those of its records that have been read.
type position struct {
	place
	Read   int    `json:"read,omitempty"`
	Digest uint64 `json:"digest,omitempty"`
}

type reader struct {
	*api
	// at is the position in records, which are those of the current page.
	at      position
	records [][]byte
	// next is nil after the last page.
	next *place
	// resumed is where an earlier reader stopped, until that page has come.
	resumed position
	copies  map[uint64]int
	tokens  map[xxh3.Uint128]bool
	empty   int
	// history is nil unless the API is paged and absent rows are deleted.
	history *passHistory
}

// Open is the [picker.Open] of APIs. It sends nothing yet.
func Open(_ context.Context, request picker.Request) (picker.Reader, error) {
	a, err := newAPI(request.Section, request.Source)
	if err != nil {
		return nil, err
	}
	start := position{place: a.getFirstPage()}
	if request.From != "" {
		start = position{place: place{Progress: progress{RecordCount: -1}}}
		err := json.Unmarshal([]byte(request.From), &start)
		var whole bool
		if start.Token, whole = a.secrets.reveal(start.Token); err != nil || !whole {
			return nil, report.New(report.SourceChanged, "detail", "its headers or params are not those that it began with")
		}
	}
	r := &reader{api: a, at: start, next: &start.place, resumed: start, copies: map[uint64]int{}, tokens: map[xxh3.Uint128]bool{}}
	if request.DeletesAbsent && a.paging.Style != "" && a.paging.Style != singlePage {
		r.history = &passHistory{lastPass: map[uint64]uint8{}, pass: 1}
	}
	return r, nil
}

func (a *api) getFirstPage() place { return place{Page: 1, Number: a.first()} }

func (r *reader) Layout() picker.Layout {
	return picker.Layout{Decoder: picker.NewJSON, Unit: "record", Live: true}
}

func (r *reader) Next(ctx context.Context) (picker.Record, error) {
	for r.at.Read >= len(r.records) {
		if r.next == nil {
			return picker.Record{}, io.EOF
		}
		if fault := r.turn(ctx, *r.next); fault != nil {
			return picker.Record{}, cmp.Or[error](ctx.Err(), fault.With("setting", r.section, "page", report.Number(r.next.Page)))
		}
	}
	r.at.Read++
	return picker.Record{Data: r.records[r.at.Read-1], Page: r.at.Page, Number: int64(r.at.Read)}, nil
}

// turn makes a page the current one.
func (r *reader) turn(ctx context.Context, to place) *report.Fault {
	p, fault := r.read(ctx, to, retries)
	if fault != nil {
		return fault
	}
	if len(p.records) > 0 {
		sum := digest(p.records)
		if r.copies[sum]++; r.copies[sum] > maxCopies {
			return report.New(report.APIRepeats, "what", "page")
		}
	}
	if r.history == nil || r.history.pass == 1 {
		if fault := r.checkNumbering(ctx, to, p); fault != nil {
			return fault
		}
	}
	records := p.records
	if r.history != nil {
		records = r.history.filterPage(records)
	}
	next, fault := r.chooseNextPage(to, p)
	if fault != nil {
		return fault
	}
	r.at, r.records, r.next = position{place: to}, records, next
	// A page that has changed since is read whole: a record twice does no harm, and one left out would.
	if read := r.resumed.Read; read <= len(records) && digest(records[:read]) == r.resumed.Digest {
		r.at.Read = read
	}
	r.resumed = position{}
	return nil
}

// checkNumbering refuses page numbers that would skip records, which no later response would show.
func (r *reader) checkNumbering(ctx context.Context, at place, p *page) *report.Fault {
	if at.Page == 2 {
		return r.checkPageSize(ctx, at, p)
	}
	if at.Page == 1 && r.paging.Style == byPage && r.paging.First == nil {
		zero, fault := r.read(ctx, place{Page: 1}, 0)
		if fault == nil && len(zero.records) > 0 && digest(zero.records) != digest(p.records) {
			return report.New(report.APIUnreadPages, "detail", "it also answers for page 0, so set first to 0 or 1")
		}
	}
	return nil
}

// chooseNextPage returns the page to request after p, or nil if the read is complete.
func (r *reader) chooseNextPage(at place, p *page) (*place, *report.Fault) {
	read, fault := r.addPage(at.Progress, p)
	if fault != nil {
		return nil, fault
	}
	r.empty++
	if len(p.records) > 0 {
		r.empty = 0
	}
	next, fault := r.findSuccessor(at, p, read)
	switch {
	case fault != nil:
		return nil, fault
	case next != nil && r.empty >= maxEmpty:
		return nil, report.New(report.APIEndlessEmptyPages, "count", report.Number(maxEmpty))
	case next != nil:
		next.Page, next.Progress = at.Page+1, read
		return next, nil
	}
	if fault := r.checkLastPage(at, p, read); fault != nil {
		return nil, fault
	}
	return r.finishPass(read)
}

// findSuccessor returns the number or the token of the page that follows p, or nil if there is none.
func (r *reader) findSuccessor(at place, p *page, read progress) (*place, *report.Fault) {
	isEmpty := len(p.records) == 0
	_, hasMore := p.envelope.FindMoreFlag(true)
	switch style := r.paging.Style; {
	case style == "", style == singlePage, isEmpty && (r.paging.StopAtEmpty || p.isLast()):
		return nil, nil
	case style == byOffset && !isEmpty:
		return &place{Number: at.Number + int64(len(p.records))}, nil
	case style == byPage && (!isEmpty || (hasMore || p.findNextField() != "") && !read.hasReachedTotal()):
		return &place{Number: at.Number + 1}, nil
	case style == byOffset, style == byPage:
		return nil, nil
	}
	token, fault := r.token(p, at.Page == 1)
	r.tokens[xxh3.HashString128(at.Token)] = true
	switch {
	case fault != nil, token == "", isEmpty && token == at.Token:
		return nil, fault
	case r.tokens[xxh3.HashString128(token)]:
		return nil, report.New(report.APIRepeats, "what", r.paging.Style)
	}
	return &place{Token: token}, nil
}

// digest is the same for the same records in any order.
func digest(records [][]byte) (sum uint64) {
	for _, record := range records {
		sum += xxh3.Hash(record)
	}
	return sum
}

func (r *reader) Position() string {
	at := r.at
	if r.records != nil {
		at.Digest = digest(r.records[:at.Read])
	}
	at.Token = r.secrets.conceal(at.Token)
	text, _ := json.Marshal(at) // it has only numbers and text
	return string(text)
}

func (r *reader) Close() error {
	r.client.CloseIdleConnections()
	return nil
}
