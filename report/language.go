package report

import (
	"embed"
	"fmt"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/nicksnyder/go-i18n/v2/i18n/template"
	"golang.org/x/text/language"
)

// Language is one that Synch speaks. The zero value is English.
type Language string

// The languages.
const (
	English Language = ""
	Chinese Language = "zh-Hans"
)

// translations has each English text as the id of its translation.
//
//go:embed translations/*.toml
var translations embed.FS

// dictionary is one language's translations.
type dictionary struct {
	*i18n.Localizer
	// ids has the English texts of each file, by the first word of its name.
	ids map[string][]string
}

// chinese is loaded on first use, so that a run in English does not pay for it.
var chinese = sync.OnceValue(func() dictionary {
	all, ids := i18n.NewBundle(language.English), map[string][]string{}
	all.RegisterUnmarshalFunc("toml", toml.Unmarshal)
	files, _ := translations.ReadDir("translations") // they are embedded, and a test reads them
	for _, file := range files {
		if loaded, err := all.LoadMessageFileFS(translations, "translations/"+file.Name()); err == nil {
			topic, _, _ := strings.Cut(file.Name(), ".")
			for _, message := range loaded.Messages {
				ids[topic] = append(ids[topic], message.ID)
			}
		}
	}
	return dictionary{i18n.NewLocalizer(all, string(Chinese)), ids}
})

// ChooseLanguage returns the first that Synch speaks of those in an Accept-Language header, or of one tag.
func ChooseLanguage(preferences string) Language {
	tags, _, _ := language.ParseAcceptLanguage(preferences) // with none, it is English
	for _, tag := range tags {
		switch base, _ := tag.Base(); base.String() {
		case "zh":
			return Chinese
		case "en":
			return English
		}
	}
	return English
}

func (l Language) translate(english string) string {
	if l == English || english == "" {
		return english
	}
	text, err := chinese().Localize(&i18n.LocalizeConfig{MessageID: english, TemplateParser: template.IdentityParser{}})
	if err != nil {
		return english
	}
	return text
}

// Say translates a text, and fills its blanks as [New] does.
func (l Language) Say(english string, pairs ...string) string {
	if len(pairs) == 0 {
		return l.translate(english)
	}
	return New("", pairs...).fill(l, l.translate(english))
}

// Message says what is wrong.
func (l Language) Message(f *Fault) string {
	entry, known := catalogue[f.Code]
	if !known {
		return Printable(fmt.Sprintf("%s %s %s %s", f.Code, f.Table, f.Column, f.Key))
	}
	return f.fill(l, l.translate(place)+l.translate(entry.message))
}

// Remedy says what to do next. It is empty for some notes.
func (l Language) Remedy(f *Fault) string { return f.fill(l, l.translate(catalogue[f.Code].remedy)) }

// Worded is a fault as JSON has it: the data, and the words for programs that only show them.
type Worded struct {
	*faultData
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// faultData is a [Fault] without its MarshalJSON.
type faultData Fault

// Word adds the words to a fault.
func (l Language) Word(f *Fault) Worded { return Worded{(*faultData)(f), l.Message(f), l.Remedy(f)} }
