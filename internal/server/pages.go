package server

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/sqlgen"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed assets
	assetFiles embed.FS
)

func asset(r *request) error {
	r.w.Header().Set("Cache-Control", "max-age=600")
	http.ServeFileFS(r.w, r.Request, assetFiles, "assets/"+r.PathValue("name"))
	return nil
}

// pages has each page's template, in each language.
type pages map[report.Language]map[string]*template.Template

func parsePages() pages {
	all := pages{}
	names, _ := fs.Glob(templateFiles, "templates/*.html") // the pattern is well formed
	for _, language := range []report.Language{report.English, report.Chinese} {
		all[language] = map[string]*template.Template{}
		common := template.Must(template.New("layout.tmpl").Funcs(helpers(language)).ParseFS(templateFiles, "templates/*.tmpl"))
		for _, name := range names {
			all[language][strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(common.Clone()).ParseFS(templateFiles, name))
		}
	}
	return all
}

func helpers(language report.Language) template.FuncMap {
	return template.FuncMap{
		"t": func(english any, pairs ...any) string {
			return language.Say(fmt.Sprint(english), sqlgen.Map(pairs, func(part any) string { return fmt.Sprint(part) })...)
		},
		"message": language.Message, "remedy": language.ConsoleRemedy,
		// A command, an outcome or a role that stands by itself starts with a capital.
		"word": func(english any) string {
			text := language.Say(fmt.Sprint(english))
			_, first := utf8.DecodeRuneInString(text)
			return strings.ToUpper(text[:first]) + text[first:]
		},
		"count": humanize.Comma, "size": func(bytes int64) string { return humanize.Bytes(uint64(bytes)) },
		"when": func(t time.Time) string {
			if t.IsZero() {
				return "–"
			}
			return t.Local().Format("2006-01-02 15:04")
		},
		"version": computeVersion, "optionalList": formatOptionalList,
		"join": formatList, "among": slices.Contains[[]string],
		"base": filepath.Base, "segment": url.PathEscape, "visible": visible,
		"alike": strings.EqualFold, "enabled": func(setting *bool) bool { return rules.Enabled(setting) },
		// Faults in a row that have the same remedy show it once.
		"lastOfKind": func(faults report.Faults, i int) bool {
			return i == len(faults)-1 || faults[i+1].Remedy() != faults[i].Remedy()
		},
		"list": func(entries ...string) []string { return entries },
	}
}

// visible escapes what would hide or reorder a part of somebody's SQL, and keeps its lines.
func visible(text string) string {
	return strings.Join(sqlgen.Map(strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text), "\n"), report.Printable), "\n")
}

// frame is what every page has.
type frame struct {
	Site, Section, Language string
	// Switch leads to the same page in the other language.
	Switch          string
	User, CSRF      string
	Operator, Admin bool
	Saved           bool
	Misconfigured   report.Faults
	Page            any
}

func (s *server) show(r *request, status int, name string, page any) error {
	f := frame{Site: r.site.Config.Site, Language: tagOf(r.language), Page: page, Saved: r.URL.Query().Has("saved"),
		Section: strings.Split(r.URL.Path, "/")[1], Operator: r.caller.Role >= operator, Admin: r.caller.Role >= admin}
	if job, ok := page.(jobPage); ok && job.Job != nil {
		f.Section = string(job.Job.Request.Command)
	}
	query := r.URL.Query()
	query.Set("lang", map[report.Language]string{report.English: "zh", report.Chinese: "en"}[r.language])
	if f.Switch = "?" + query.Encode(); r.Method != http.MethodGet && f.Section != "login" {
		f.Switch = "/" + f.Switch
	} else if login, ok := page.(loginPage); ok && login.Code != "" {
		f.Switch = "?" + url.Values{"lang": query["lang"], "code": {login.Code}}.Encode()
	}
	if r.caller.Role != anyone && r.session != nil {
		f.User, f.CSRF, f.Misconfigured = r.caller.Name, r.session.csrf, report.FaultsOf(r.misconfigured)
	}
	var text bytes.Buffer
	if err := s.pages[r.language][name].Execute(&text, f); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(status)
	_, _ = text.WriteTo(r.w) // there is nobody left to tell
	return nil
}

// leaf is one page of a long list.
type leaf[T any] struct {
	Items          []T
	Total          int64
	Query          string
	Previous, Next string
}

// leafOf returns the page that the request asks for, of the items that have its words.
func leafOf[T any](r *request, items []T, size int, text func(T) string) leaf[T] {
	l := leaf[T]{Query: strings.TrimSpace(r.FormValue("q"))}
	items = slices.DeleteFunc(items, func(item T) bool { return !strings.Contains(strings.ToLower(text(item)), strings.ToLower(l.Query)) })
	from, _ := strconv.Atoi(r.FormValue("from")) // with none, it starts at the first
	from = min(max(from, 0), len(items))
	l.Items, l.Total = items[from:min(from+size, len(items))], int64(len(items))
	if from > 0 {
		l.Previous = r.with("from", strconv.Itoa(max(0, from-size)))
	}
	if from+size < len(items) {
		l.Next = r.with("from", strconv.Itoa(from+size))
	}
	return l
}
