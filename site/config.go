package site

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/sqlgen"
)

// Config is the content of synch.toml.
type Config struct {
	Site     string `toml:"site"`
	Database string `toml:"database"`
	// LockWait is how long a statement waits for a lock that an application holds.
	LockWait  *rules.Duration `toml:"lock_wait"`
	Retention Retention       `toml:"retention"`
	// ExtraRecipients has the age keys of others who can read all that the site writes.
	ExtraRecipients []string `toml:"extra_recipients"`
	// Groups names lists of sites, or of patterns for their names.
	Groups  map[string][]string      `toml:"groups"`
	Peers   map[string]rules.Peer    `toml:"peers"`
	Feeds   map[string]*rules.Feed   `toml:"feeds"`
	Cluster *Cluster                 `toml:"cluster"`
	Sources map[string]*rules.Source `toml:"sources"`
	Accept  map[string]*rules.Accept `toml:"accept"`

	// text is what was parsed.
	text string
}

// quoted finds what the TOML parser quotes of a file, which may be a password.
var quoted = regexp.MustCompile(`"[^"]*"|'[^']{3,}'`)

func readConfig(path string) (*Config, error) {
	text, err := media.ReadText(path)
	if errors.Is(err, os.ErrNotExist) {
		dir, _ := filepath.Abs(filepath.Dir(path)) // only for the message
		return nil, report.New(report.NoSite, "path", dir)
	}
	if err != nil {
		return nil, report.New(report.BadConfig, "path", path, "detail", media.Reason(err))
	}
	config, err := parseConfig(path, string(text))
	if err != nil {
		return nil, err
	}
	return config, config.validate().Err()
}

// parseConfig refuses bad syntax and unknown keys. Path is only for messages.
func parseConfig(path, text string) (*Config, error) {
	config := &Config{text: text}
	meta, err := toml.Decode(text, config)
	if err != nil {
		detail := strings.TrimPrefix(err.Error(), "toml: ")
		if syntax, ok := errors.AsType[toml.ParseError](err); ok && strings.EqualFold(syntax.LastKey, "database") {
			detail = fmt.Sprintf("line %d: %s", syntax.Position.Line, quoted.ReplaceAllString(syntax.Message, "…"))
		}
		return nil, report.New(report.BadConfig, "path", path, "detail", detail)
	}
	var faults report.Faults
	reported := map[string]bool{}
	// The decoder ignores letter case, so of omit and Omit it would keep either one.
	for _, key := range meta.Keys() {
		if unknown, known := firstUnknown(key); known != nil && !reported[unknown.String()] {
			reported[unknown.String()] = true
			faults.Add(report.New(report.UnknownKey, "setting", unknown.String(), "nearest", resolver.Nearest(unknown[len(unknown)-1], known)))
		}
	}
	faults.Add(config.blankFilters(meta)...)
	return config, faults.Err()
}

// firstUnknown cuts a key after its first unknown part, and returns the keys that could stand there, or none if all are known.
func firstUnknown(key toml.Key) (unknown toml.Key, known []string) {
	section := reflect.TypeFor[Config]()
	for i, part := range key {
		if section.Kind() == reflect.Pointer || section.Kind() == reflect.Slice {
			section = section.Elem()
		}
		if section.Kind() == reflect.Map {
			section = section.Elem()
			continue
		}
		if section.Kind() != reflect.Struct {
			break
		}
		fields := slices.DeleteFunc(reflect.VisibleFields(section), func(field reflect.StructField) bool { return field.Tag.Get("toml") == "" })
		if len(fields) == 0 {
			break // it is one value
		}
		known = sqlgen.Map(fields, func(field reflect.StructField) string { return field.Tag.Get("toml") })
		place := slices.Index(known, part)
		if place < 0 {
			return key[:i+1], known
		}
		section = fields[place].Type
	}
	return key, nil
}
