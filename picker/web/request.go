package web

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// The styles of paging.
const (
	byPage   = "page"
	byOffset = "offset"
	byCursor = "cursor"
	byLink   = "link"
	// singlePage declares that one response is all that is needed, even if the API has more.
	singlePage = "none"
)

const defaultTimeout = time.Minute

// api is a source's settings, checked and ready to make requests of.
type api struct {
	section string
	source  *rules.Source
	paging  rules.Paging
	method  string
	url     *url.URL
	header  http.Header
	params  map[string]any
	secrets secrets
	client  *http.Client
}

func newAPI(section string, source *rules.Source) (*api, error) {
	a := &api{section: section, source: source, method: strings.ToUpper(cmp.Or(source.Method, http.MethodGet)), params: map[string]any{},
		paging: *cmp.Or(source.Paging, new(rules.Paging)), header: http.Header{"Accept": {"application/json"}, "User-Agent": {"synch"}}}
	var faults report.Faults
	check := func(holds bool, setting, detail string) {
		if !holds {
			faults.Add(report.New(report.BadSetting, "setting", section+"."+setting, "detail", detail))
		}
	}
	var err error
	a.url, err = url.Parse(source.URL) // its error would quote the URL
	check(err == nil && (a.url.Scheme == "http" || a.url.Scheme == "https") && a.url.Hostname() != "",
		"url", "write http://HOST/PATH or https://HOST/PATH, with special characters as %XX")
	check(a.method == http.MethodGet || a.method == http.MethodPost, "method", `it must be "GET" or "POST"`)
	check(source.OK == nil || source.OK.Field != "" && source.OK.Equals.Type != "", "ok", "it needs both field and equals")
	check(source.Timeout == nil || source.Timeout.Duration > 0, "timeout", "it must be longer than nothing")
	if p := source.Paging; p != nil && p.Style == singlePage {
		check(*p == rules.Paging{Style: singlePage}, "paging", `the style "none" takes no other keys`)
	} else if p != nil {
		numbered := p.Style == byPage || p.Style == byOffset
		check(numbered || p.Style == byCursor || p.Style == byLink, "paging.style", `it must be "page", "offset", "cursor", "link" or "none"`)
		check((p.Param == "") == (p.Style == byLink), "paging.param", "it names the parameter for the page, the offset or the cursor; a link has none")
		check(p.Style == byLink || (p.Next == "") == numbered, "paging.next", "it is the path to the cursor or the link in a response; a page or an offset has none")
		check(p.First == nil || numbered, "paging.first", "only a page or an offset has it")
		check(p.Size >= 0 && (p.Size == 0) == (p.SizeParam == ""), "paging.size", "it must be a number of records, and goes with size_param")
	}
	for _, name := range slices.Sorted(maps.Keys(source.Params)) {
		if a.params[name], err = exact(source.Params[name], a.method == http.MethodPost); err != nil {
			check(false, "params."+name, err.Error())
		}
	}
	if a.method == http.MethodPost {
		a.header.Set("Content-Type", "application/json")
	}
	if len(faults) > 0 {
		return nil, faults
	}
	if user := a.url.User; user != nil {
		password, _ := user.Password()
		a.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		a.secrets.add("user", user.Username())
		a.secrets.add("password", password)
		a.secrets.add("basic", a.header.Get("Authorization"))
		a.url.User = nil
	}
	for name, value := range source.Headers {
		a.header.Set(name, value)
		a.secrets.add("headers."+name, value)
	}
	a.header.Del("Accept-Encoding") // the transport unpacks only what it has asked for itself
	a.secrets.addURL(a.url)
	a.secrets.add("params", a.params)
	a.client = retryablehttp.NewClient().HTTPClient
	a.client.Timeout, a.client.CheckRedirect = cmp.Or(source.Timeout, &rules.Duration{Duration: defaultTimeout}).Duration, a.checkRedirect
	return a, nil
}

// exact returns a parameter as it is to be sent. It refuses a fraction, whose digits TOML has not kept.
func exact(value any, nests bool) (_ any, err error) {
	switch value := value.(type) {
	case int64, bool:
		return value, nil
	case []any:
		list := slices.Clone(value)
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = exact(list[i], nests)
		}
		return list, err
	case map[string]any:
		if !nests {
			return nil, errors.New(`a table fits only in the body of a POST; in a query, write each name in full, as in "filter[year]"`)
		}
		table := maps.Clone(value)
		for name := range table {
			if table[name], err = exact(table[name], nests); err != nil {
				break
			}
		}
		return table, err
	}
	var literal rules.Literal
	err = literal.UnmarshalTOML(value)
	return literal.Text, err
}

// first returns the number of the first page, or the first offset.
func (a *api) first() int64 {
	if a.paging.First != nil {
		return *a.paging.First
	} else if a.paging.Style == byPage {
		return 1
	}
	return 0
}

func (a *api) request(ctx context.Context, at place) (*retryablehttp.Request, error) {
	params, target := maps.Clone(a.params), *a.url
	set := func(name string, value any) {
		if a.method == http.MethodPost {
			params = with(params, strings.Split(name, "."), value)
		} else {
			params[name] = value
		}
	}
	if a.paging.SizeParam != "" {
		set(a.paging.SizeParam, a.paging.Size)
	}
	if a.paging.Style == byPage || a.paging.Style == byOffset {
		set(a.paging.Param, at.Number)
	} else if a.paging.Style == byCursor && at.Token != "" {
		set(a.paging.Param, json.RawMessage(at.Token))
	}
	var body any
	if a.method == http.MethodPost {
		text, err := json.Marshal(params)
		if body = text; err != nil {
			return nil, err
		}
	} else {
		target.RawQuery = query(target.RawQuery, params)
	}
	if a.paging.Style == byLink && at.Token != "" {
		link, err := url.Parse(at.Token)
		if err != nil {
			return nil, err
		} else if !a.isOwn(link) {
			return nil, a.elsewhere(link)
		}
		target = *link
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, a.method, target.String(), body)
	if err == nil {
		request.Header, request.Host = a.header.Clone(), cmp.Or(a.header.Get("Host"), request.Host)
	}
	return request, err
}

// with returns a copy of a table that has the value at a path.
func with(table map[string]any, path []string, value any) map[string]any {
	if len(path) > 1 {
		inner, _ := table[path[0]].(map[string]any)
		value = with(inner, path[1:], value)
	}
	changed := map[string]any{}
	maps.Copy(changed, table)
	changed[path[0]] = value
	return changed
}

// query adds parameters to a query, in place of those of the same names. The rest stays as it is spelled.
func query(raw string, params map[string]any) string {
	values := url.Values{}
	for name, value := range params {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		for _, item := range list {
			text := fmt.Sprint(item)
			if cursor, isJSON := item.(json.RawMessage); isJSON && json.Unmarshal(cursor, &text) != nil {
				text = string(cursor)
			}
			values.Add(name, text)
		}
	}
	pairs := slices.DeleteFunc(strings.Split(raw, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return pair == "" || values.Has(name)
	})
	if len(values) > 0 {
		pairs = append(pairs, values.Encode())
	}
	return strings.Join(pairs, "&")
}
