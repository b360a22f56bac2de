package site

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// This file validates the options of a run, for the command line, the REST API, the console and Go alike.

func validateExportOptions(options ExportOptions) error {
	switch {
	case options.Since != nil && *options.Since < 0:
		return report.New(report.BadUsage, "detail", "--since takes a bundle number of 0 or more")
	case options.Since != nil && options.Resync:
		return report.New(report.BadUsage, "detail", "--since continues a history and --resync starts a new one; give one of them")
	case options.Label != "" && !bundle.ValidLabel(options.Label):
		return report.New(report.BadUsage, "detail", "--label takes up to 100 printable characters, with no space at either end")
	}
	_, err := media.ParseLayout(options.VolumeSize, options.Parity)
	return err
}

func validateImportOptions(options ImportOptions) error {
	isMalformed := func(script string) bool { return !strings.Contains(strings.Trim(script, "@"), "@") }
	switch {
	case !slices.Contains([]rules.Adopt{"", rules.Keep, rules.Prune}, options.Adopt):
		return report.New(report.BadUsage, "detail", "--adopt takes keep or prune")
	case slices.ContainsFunc(options.SkipScripts, isMalformed):
		return report.New(report.BadUsage, "detail", "--skip-script takes NAME@VERSION")
	}
	return nil
}

// resolveLoadOptions returns the validated settings of a load, and the name of their section for messages.
func (s *Site) resolveLoadOptions(options LoadOptions) (settings rules.Source, section string, err error) {
	settings, section = rules.Source{Kind: rules.File}, "load"
	if options.Source != "" {
		known, err := s.source(options.Source)
		if err != nil {
			return settings, "", err
		}
		settings, section = *known, "sources."+options.Source
	}
	if options.Adjust != nil {
		options.Adjust(&settings)
	}
	var v validator
	v.check(options.Source != "" || settings.Batch == 0, section+".batch",
		"only a source with a name can resume; give the file a [sources.NAME] section")
	v.source(section, cmp.Or(options.Source, section), &settings)
	return settings, section, v.faults.Err()
}
