package site

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

func (v *validator) scripts(section string, feed *rules.Feed) {
	v.patterns(section+".views", feed.Views)
	for _, id := range feed.WithdrawnScripts {
		v.check(strings.Contains(id, "@"), section+".withdrawn_scripts", "write each as NAME@VERSION, as synch inspect shows it")
	}
	section += ".scripts"
	for i, script := range feed.Scripts {
		v.check(bundle.ValidName(script.Name), section+".name", "each script needs one; "+nameRule)
		of := " of " + script.Name
		v.check(script.When == schema.Before || script.When == schema.After, section+".when"+of, `it must be "before" or "after"`)
		v.check(script.Engine == "" || slices.Contains(scriptEngines, script.Engine), section+".engine"+of, "it must be one of "+strings.Join(scriptEngines, ", "))
		v.check((script.SQL == "") != (script.File == ""), section+".sql"+of, "give either sql or file")
		for _, other := range feed.Scripts[:i] {
			if other.Name == script.Name {
				v.check(other.Engine != script.Engine, section+".engine"+of, "scripts of one name must be for different engines")
				v.check(other.When == script.When, section+".when"+of, "scripts of one name must run at the same moment")
			}
		}
	}
}

// scriptsOf reads a feed's scripts, as yet without versions.
func (s *Site) scriptsOf(feed string) (scripts []schema.Script, err error) {
	var v validator
	for _, script := range s.Config.Feeds[feed].Scripts {
		if path, setting := script.File, "feeds."+feed+".scripts.file of "+script.Name; path != "" {
			if !filepath.IsAbs(path) {
				path = filepath.Join(s.Dir, path)
			}
			text, err := media.ReadText(path)
			if script.SQL = string(text); err != nil {
				v.check(false, setting, script.File+" cannot be read: "+media.Reason(err))
				continue
			}
			v.check(utf8.Valid(text) && !slices.Contains(text, 0), setting, "save "+script.File+" as UTF-8")
			v.check(strings.TrimSpace(script.SQL) != "", setting, script.File+" is empty")
		}
		i := slices.IndexFunc(scripts, func(other schema.Script) bool { return other.Name == script.Name })
		if i < 0 {
			i, scripts = len(scripts), append(scripts, schema.Script{Name: script.Name, When: script.When})
		}
		// An editor that changes the ends of lines makes no new version.
		text := strings.TrimSpace(strings.ReplaceAll(script.SQL, "\r\n", "\n"))
		scripts[i].Variants = append(scripts[i].Variants, schema.Variant{Engine: script.Engine, SQL: text})
	}
	return scripts, v.faults.Err()
}
