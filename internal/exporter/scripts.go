package exporter

import (
	"context"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// readViews returns the views that the feed carries.
func (j *Job) readViews(ctx context.Context, catalog *schema.Catalog) ([]schema.View, error) {
	if len(j.Rules.Views) == 0 {
		return nil, nil
	}
	choice := resolver.ChooseViews(j.Feed, j.Rules, catalog)
	views, err := j.DB.Views(ctx, choice.Wants)
	if err != nil {
		return nil, err
	}
	return views, choice.Err()
}

// reviewText notes, in the feed's state, the scripts and views that are new or changed, and reads the partitions.
func (e *export) reviewText(ctx context.Context, catalog *schema.Catalog) (err error) {
	text := &e.feed.Text
	for _, script := range e.Scripts {
		text.Revise(script, e.generation)
	}
	var versions []string
	for _, revision := range text.Scripts {
		for _, v := range revision.Variants {
			versions = append(versions, schema.Versioned(revision.Name, v.Version))
		}
	}
	for _, id := range e.Rules.WithdrawnScripts {
		// After a loss of the state, it names what is no longer sent anyway.
		if !slices.Contains(versions, id) {
			e.notes.Append(report.New(report.NoSuchVersion, "feed", e.Feed, "script", id, "nearest", resolver.Nearest(id, versions)))
		}
	}
	if e.views, err = e.readViews(ctx, catalog); err != nil {
		return err
	}
	text.Views.Note(digestOfAny(e.views), e.generation)
	if partitioner, ok := e.DB.(engine.Partitioner); ok {
		e.partitionings, err = partitioner.Partitionings(ctx)
	}
	return err
}

func digestOfAny[T any](values []T) string {
	if len(values) == 0 {
		return ""
	}
	return digest(values)
}

// listPartitioning adds the table's partitioning to its listings.
func (t *table) listPartitioning() {
	source, version := t.Source.Table, ""
	if p, partitioned := t.run.partitionings[source.Name]; partitioned {
		// Only of the primary key is it known that it has the columns which the partitions go by.
		travels := len(source.Key) > 0 && schema.Subset(source.Key, t.sent.Key)
		for i := range t.listings {
			if listing := &t.listings[i]; travels {
				listing.Partitioning, version = &p, digest(p)
			} else {
				listing.NotCarried = append(slices.Clone(listing.NotCarried), "partitions")
			}
		}
	}
	t.state.Partitions.Note(version, t.run.generation)
}

// addText puts the SQL text in the peer's bundle, which is due if any of it is news.
func (r *recipient) addText() {
	engines := r.DB.Engines()
	text := bundle.Text{Engine: engines[len(engines)-1], Views: r.views}
	for _, revision := range r.feed.Text.Scripts {
		script := revision.Script
		script.Variants = slices.Clone(script.Variants)
		left := false
		for i, v := range script.Variants {
			// A withdrawn variant keeps its place, or its engine would run the general one instead.
			if slices.Contains(r.Rules.WithdrawnScripts, schema.Versioned(script.Name, v.Version)) {
				script.Variants[i].SQL = ""
			} else {
				left = true
			}
		}
		if left && (r.full || revision.Generation > r.since) {
			text.Scripts = append(text.Scripts, script)
		}
	}
	r.data.manifest.Text = text
	r.due = r.due || len(text.Scripts) > 0 || r.feed.Text.Views.Since > r.since
}
