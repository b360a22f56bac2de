package site

import (
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/exporter"
	"github.com/synch4go/synch/internal/importer"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
)

// LoadOptions says what to load, and how.
type LoadOptions = rules.LoadOptions

// Load merges a source into the site's own database.
func (s *Site) Load(ctx context.Context, options LoadOptions) (*report.Run, error) {
	return s.run(ctx, "load", options.DryRun, func(ctx context.Context, run *report.Run, store *state.Store) error {
		settings, section, err := s.resolveLoadOptions(options)
		if err != nil {
			return err
		}
		request, err := s.request(section, settings)
		if err != nil {
			return err
		}
		return s.holding(ctx, store, "the table "+settings.Into, func() error {
			run.Files = append(run.Files, importer.Load(ctx, &importer.LoadJob{LoadOptions: options, Site: s.Config.Site, User: run.User,
				Name: options.Source, Request: request, Open: pickers[settings.Kind], Settings: &settings, Scratch: store.Dir, Rejects: s.path(rejectsDir), Hooks: s.hooks,
				Connect: func(ctx context.Context, use func(engine.Conn) error) error {
					return s.withDatabase(ctx, engine.MustExist, use)
				}}))
			return nil
		})
	})
}

func (s *Site) source(name string) (*rules.Source, error) {
	if source := s.Config.Sources[name]; source != nil {
		return source, nil
	}
	return nil, report.New(report.UnknownSource, "source", name, "nearest", resolver.Nearest(name, slices.Sorted(maps.Keys(s.Config.Sources))))
}

// request fills in a source's variables, and anchors its path at the site's folder.
func (s *Site) request(section string, source rules.Source) (request picker.Request, err error) {
	if source.URL, err = expandURL(section+".url", source.URL); err != nil {
		return request, err
	}
	source.Headers, source.Params = maps.Clone(source.Headers), maps.Clone(source.Params)
	for name, value := range source.Headers {
		if source.Headers[name], err = expand(section+".headers."+name, value, strings.TrimSpace); err != nil {
			return request, err
		}
	}
	for name, value := range source.Params {
		if source.Params[name], err = expandWithin(section+".params."+name, value); err != nil {
			return request, err
		}
	}
	if source.Path != "" && !filepath.IsAbs(source.Path) {
		source.Path, err = filepath.Abs(s.path(source.Path))
	}
	return picker.Request{Section: section, Source: &source, Dir: s.Dir}, err
}

func (s *Site) sourcesOf(feed *rules.Feed) (sources []exporter.Source, err error) {
	for _, name := range feed.Sources {
		source, err := s.source(name)
		if err != nil {
			return nil, err
		}
		request, err := s.request("sources."+name, *source)
		if err != nil {
			return nil, err
		}
		sources = append(sources, exporter.Source{Request: request, Open: pickers[source.Kind]})
	}
	return sources, nil
}

// checkSource reads a source's first record.
func (s *Site) checkSource(ctx context.Context, name string) (detail string, err error) {
	source := s.Config.Sources[name]
	request, err := s.request("sources."+name, *source)
	if err != nil {
		return "", err
	}
	reader, err := pickers[source.Kind](ctx, request)
	if err != nil {
		return "", err
	}
	defer reader.Close() //nolint:errcheck // it only read
	if _, err = reader.Next(ctx); errors.Is(err, io.EOF) {
		return "it has no records", nil
	}
	return string(source.Kind) + ", into " + source.Into, err
}
