package cmd

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/synch4go/synch/report"
)

// task is how far the reading of one table has come.
type task struct {
	name          string
	done, total   int64
	began, latest time.Time
}

// bounded reports whether the task is under way and its end is known.
func (t task) bounded() bool { return t.done < t.total }

// words returns what stands before and after the bar. Between tasks, while rows
// are compared, merged or sealed, only the time shows that the run goes on.
func (t task) words(p printer, now time.Time) (before, after string) {
	if t.done == t.total {
		return p.say("working, %s", now.Sub(t.latest).Round(time.Second)), ""
	}
	rate := float64(t.done) / max(now.Sub(t.began), time.Millisecond).Seconds()
	before, after = p.say("%s %s rows", report.Printable(t.name), count(t.done)), p.say("%s rows/s", count(int64(rate)))
	if t.bounded() && t.done > 0 {
		after += p.say(", %s left", time.Duration(float64(t.total-t.done)/rate+1)*time.Second)
	}
	return before, after
}

// filler draws the bar itself.
type filler mpb.BarFillerFunc

func (f filler) Build() mpb.BarFiller { return mpb.BarFillerFunc(f) }

// bars shows a line for the task at hand. It is nil where there is no terminal.
type bars struct {
	container *mpb.Progress
	bar       *mpb.Bar

	mu   sync.Mutex
	task task
}

func newBars(p printer) *bars {
	if file, ok := p.Writer.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	b := &bars{container: mpb.New(mpb.WithOutput(p.Writer), mpb.WithWidth(24)), task: task{latest: time.Now()}}
	style := mpb.BarStyle().Build()
	fill := func(w io.Writer, s decor.Statistics) error {
		t := b.current()
		if s.Current, s.Total = t.done, t.total; !t.bounded() {
			return nil
		}
		return style.Fill(w, s)
	}
	b.bar = b.container.New(0, filler(fill),
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { before, _ := b.current().words(p, time.Now()); return before })),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { _, after := b.current().words(p, time.Now()); return after })))
	return b
}

func (b *bars) current() task {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.task
}

func (b *bars) progress() report.Progress {
	if b == nil {
		return nil
	}
	return b.update
}

func (b *bars) update(name string, done, total int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	began := b.task.began
	if name != b.task.name || done < b.task.done {
		began = b.task.latest
	}
	b.task = task{name, done, total, began, time.Now()}
}

func (b *bars) close() {
	if b != nil {
		b.bar.Abort(true)
		b.container.Wait()
	}
}
