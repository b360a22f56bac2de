package site

import (
	"cmp"
	"maps"
	neturl "net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
)

var variable = regexp.MustCompile(`\$\{\w+\}`)

// expand puts environment variables into the text of a setting.
func expand(setting, text string, encode func(string) string) (expanded string, err error) {
	expanded = variable.ReplaceAllStringFunc(text, func(reference string) string {
		value, set := os.LookupEnv(reference[2 : len(reference)-1])
		if !set {
			err = report.New(report.BadSetting, "setting", setting, "detail", "the environment variable "+reference+" is not set")
		}
		return encode(value)
	})
	return expanded, err
}

func asItIs(value string) string { return value }

// expandURL percent-encodes a variable that stands in the user, the password or the query, so that it can hold a secret just as it is.
func expandURL(setting, url string) (string, error) {
	escaped := func(value string) string { return strings.ReplaceAll(neturl.QueryEscape(value), "+", "%20") }
	credentials, query := "", ""
	if at := strings.LastIndex(url, "@"); at >= 0 && strings.Contains(url[:at], "://") {
		credentials, url = url[:at], url[at:]
	}
	if at := strings.Index(url, "?"); at >= 0 {
		url, query = url[:at], url[at:]
	}
	credentials, credentialsErr := expand(setting, credentials, escaped)
	url, err := expand(setting, url, asItIs)
	query, queryErr := expand(setting, query, escaped)
	return credentials + url + query, cmp.Or(credentialsErr, err, queryErr)
}

// expandWithin returns a copy of a value in which all text has its variables filled in.
func expandWithin(setting string, value any) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return expand(setting, value, asItIs)
	case []any:
		list := slices.Clone(value)
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = expandWithin(setting, list[i])
		}
		return list, err
	case map[string]any:
		table := maps.Clone(value)
		for name := range table {
			if table[name], err = expandWithin(setting+"."+name, table[name]); err != nil {
				break
			}
		}
		return table, err
	}
	return value, nil
}
