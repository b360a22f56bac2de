package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// request is one request, and who makes it.
type request struct {
	*http.Request
	w        http.ResponseWriter
	language report.Language
	// site has the last settings that read well, and misconfigured says why there are no later ones.
	site          *site.Site
	misconfigured error
	caller        account
	// session is nil for a token.
	session *session
}

func languageOf(w http.ResponseWriter, r *http.Request) report.Language {
	if chosen := r.URL.Query().Get("lang"); chosen != "" {
		language := report.ChooseLanguage(chosen)
		http.SetCookie(w, &http.Cookie{Name: "synch_language", Value: tagOf(language), Path: "/", MaxAge: 365 * 24 * 3600, HttpOnly: true, SameSite: http.SameSiteLaxMode})
		return language
	} else if cookie, err := r.Cookie("synch_language"); err == nil {
		return report.ChooseLanguage(cookie.Value)
	}
	return report.ChooseLanguage(r.Header.Get("Accept-Language"))
}

func tagOf(language report.Language) string { return cmp.Or(string(language), "en") }

func readForm(r *request) error {
	if err := r.ParseMultipartForm(maxForm); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return report.New(report.BadRequest, "local", err.Error())
	}
	return nil
}

func (r *request) isAPI() bool {
	return strings.HasPrefix(r.URL.Path, "/api/") || r.URL.Path == "/metrics" || r.URL.Path == "/healthz"
}

func (r *request) redirect(to string) error {
	http.Redirect(r.w, r.Request, to, http.StatusSeeOther)
	return nil
}

func (r *request) field(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }

func (r *request) has(name string) bool { return r.PostForm.Has(name) }

// list reads a field that has commas between its entries, or that comes several times.
func (r *request) list(name string) (entries []string) {
	for _, value := range r.PostForm[name] {
		for entry := range strings.FieldsFuncSeq(value, func(c rune) bool { return strings.ContainsRune(",，、\n", c) }) {
			if entry = strings.TrimSpace(entry); entry != "" {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func (r *request) reply(status int, body any) {
	r.w.Header().Set("Content-Type", "application/json")
	r.w.WriteHeader(status)
	_ = json.NewEncoder(r.w).Encode(body) // there is nobody left to tell
}

func (r *request) ok(body any) error {
	r.reply(http.StatusOK, body)
	return nil
}

func (r *request) id() int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 63) // nothing has the id zero
	return id
}

func (r *request) attach(name, contentType string) {
	r.w.Header().Set("Content-Type", contentType)
	r.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// with returns the page's own query with another value for a key.
func (r *request) with(key, value string) string {
	query := r.URL.Query()
	query.Set(key, value)
	query.Del("saved")
	query.Del("refresh")
	return "?" + query.Encode()
}
