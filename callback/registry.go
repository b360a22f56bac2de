// Package callback lets a program put its own rules into exports, imports and loads.
//
// A program fills a [Registry] and passes it to cmd.Main or site.Open. Every hook
// can be registered for all feeds or for the feeds that are named; to a load, the
// source's name is the feed. An error from a hook undoes the run. Within a run,
// no two callbacks run at once.
package callback

import (
	"errors"
	"fmt"
	"slices"
)

// Registry holds a program's callbacks, in the order in which a run comes to them. The zero value has only the defaults.
type Registry struct {
	BeforeExport Chain[BeforeExport]
	Resolve      Choice[Resolve]
	Whole        Choice[Whole]
	Pick         Choice[Pick]
	ExportSQL    Chain[ExportSQL]
	ExportRows   Chain[ExportRows]
	AfterExport  Chain[AfterExport]

	NameTarget    Choice[NameTarget]
	Plan          Choice[Plan]
	BeforeImport  Chain[Step]
	NameStaging   Choice[NameStaging]
	CreateStaging Choice[CreateStaging]
	ImportRows    Chain[ImportRows]
	AfterStaging  Chain[Step]
	Merge         Choice[Merge]
	ImportSQL     Chain[ImportSQL]
	AfterMerge    Chain[Step]
	AfterImport   Chain[AfterImport]
}

// Mode adds an export mode: the feed of that name gets its tables and its rows from the two callbacks.
func (r *Registry) Mode(feed string, resolve Resolve, pick Pick) {
	r.Resolve.Register(resolve, feed)
	r.Pick.Register(pick, feed)
}

// InImport reports whether any callback takes part in the imports of a feed.
func (r *Registry) InImport(feed string) bool {
	hooks := []interface{ Registered(string) bool }{&r.NameTarget, &r.Plan, &r.BeforeImport, &r.NameStaging, &r.CreateStaging,
		&r.ImportRows, &r.AfterStaging, &r.Merge, &r.ImportSQL, &r.AfterMerge, &r.AfterImport}
	return slices.ContainsFunc(hooks, func(hook interface{ Registered(string) bool }) bool { return hook.Registered(feed) })
}

// Validate refuses a registry in which two callbacks would answer one question.
func (r *Registry) Validate() error {
	return errors.Join(r.Resolve.validate("Resolve"), r.Whole.validate("Whole"), r.Pick.validate("Pick"),
		r.NameTarget.validate("NameTarget"), r.Plan.validate("Plan"), r.NameStaging.validate("NameStaging"),
		r.CreateStaging.validate("CreateStaging"), r.Merge.validate("Merge"))
}

type entry[F any] struct {
	callback F
	feeds    []string
}

func (e entry[F]) serves(feed string) bool {
	return len(e.feeds) == 0 || slices.Contains(e.feeds, feed)
}

// Chain is a hook whose callbacks all run, in the order of their registration.
type Chain[F any] struct{ entries []entry[F] }

// Register adds a callback for the named feeds, or for all if none is named.
func (c *Chain[F]) Register(callback F, feeds ...string) {
	c.entries = append(c.entries, entry[F]{callback, feeds})
}

// Registered reports whether the feed has a callback.
func (c *Chain[F]) Registered(feed string) bool {
	return slices.ContainsFunc(c.entries, func(e entry[F]) bool { return e.serves(feed) })
}

// Each passes the feed's callbacks to call, until that fails.
func (c *Chain[F]) Each(feed string, call func(F) error) error {
	for _, e := range c.entries {
		if e.serves(feed) {
			if err := call(e.callback); err != nil {
				return err
			}
		}
	}
	return nil
}

// Choice is a hook that decides one answer, so each feed has at most one callback for it.
type Choice[F any] struct{ chain Chain[F] }

// Register sets the callback for the named feeds, or for all if none is named.
func (c *Choice[F]) Register(callback F, feeds ...string) { c.chain.Register(callback, feeds...) }

// Registered reports whether the feed has a callback of its own.
func (c *Choice[F]) Registered(feed string) bool { return c.chain.Registered(feed) }

// For returns the feed's callback, or else the default.
func (c *Choice[F]) For(feed string, byDefault F) F {
	for _, e := range c.chain.entries {
		if e.serves(feed) {
			return e.callback
		}
	}
	return byDefault
}

func (c *Choice[F]) validate(hook string) error {
	for i, later := range c.chain.entries {
		for _, earlier := range c.chain.entries[:i] {
			if len(later.feeds) == 0 || slices.ContainsFunc(later.feeds, earlier.serves) {
				return fmt.Errorf("the %s hook decides one answer, but two callbacks are registered for the same feed", hook)
			}
		}
	}
	return nil
}
