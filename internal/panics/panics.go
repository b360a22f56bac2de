// Package panics converts panics to errors, so that a panic fails one job and not the process.
// Every goroutine of the product starts through [Go] or a [Group]; a test enforces it.
package panics

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// maxFrames limits the length of a stack trace.
const maxFrames = 32

// Error is a recovered panic.
type Error struct {
	// Value is the argument of panic, formatted.
	Value string
	// Stack has one "function (file:line)" per frame, innermost first. It omits arguments, which may be secrets.
	Stack []string
}

func (e *Error) Error() string { return "panic: " + e.Value }

// Catch calls work, and returns its error, or an [*Error] if it panics.
func Catch(work func() error) (err error) {
	defer func() {
		value := recover()
		if value != nil {
			err = &Error{Value: fmt.Sprint(value), Stack: captureStack()}
		}
	}()
	return work()
}

// captureStack must be called directly by the deferred function that recovers.
func captureStack() (stack []string) {
	const skippedFrames = 3 // runtime.Callers, captureStack and the deferred function
	counters := make([]uintptr, maxFrames)
	frames := runtime.CallersFrames(counters[:runtime.Callers(skippedFrames, counters)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") {
			stack = append(stack, fmt.Sprintf("%s (%s:%d)", frame.Function, frame.File, frame.Line))
		}
	}
	return stack
}

// Go runs work in a new goroutine, and then passes its error or panic to done, unless done is nil.
func Go(work func() error, done func(error)) {
	go func() {
		err := Catch(work)
		if done != nil {
			done(err)
		}
	}()
}

// Group is an [errgroup.Group] in which a panic is the error of its goroutine. The zero value is ready to use.
type Group struct {
	once  sync.Once
	group *errgroup.Group
}

func (g *Group) getGroup() *errgroup.Group {
	g.once.Do(func() { g.group = cmp.Or(g.group, new(errgroup.Group)) })
	return g.group
}

// WithContext returns a group, and a context that is cancelled by its first error or when Wait returns.
func WithContext(ctx context.Context) (*Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	return &Group{group: group}, ctx
}

// SetLimit makes Go block while limit goroutines are running.
func (g *Group) SetLimit(limit int) { g.getGroup().SetLimit(limit) }

// Go runs work in a new goroutine.
func (g *Group) Go(work func() error) { g.getGroup().Go(func() error { return Catch(work) }) }

// Wait waits for all goroutines, and returns the first error.
func (g *Group) Wait() error { return g.getGroup().Wait() }
