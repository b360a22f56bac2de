package report

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/internal/panics"
)

// The codes of panics, and of jobs that ended their process.
const (
	Panicked          Code = "crash.panic"
	ProcessDied       Code = "crash.process"
	ScheduleSuspended Code = "crash.schedule"
)

var crashCatalogue = map[Code]entry{
	Panicked: {Failure, "Internal error (panic)‹ in {function}›: {local}.",
		"This is a bug in Synch or in a callback. Report it with the stack trace in the --json output. " +
			"It is safe to run the same command again: it applies nothing twice."},
	ProcessDied: {Failure, "The process ended {count} times while it ran this job, so the job is not started again.",
		"Look for the cause, such as a lack of memory, in the logs of the server and the system. " +
			"Then start the job again: it applies nothing twice."},
	ScheduleSuspended: {Failure, "The schedule of {name} is suspended, because {count} runs in a row crashed.",
		"Fix the cause, then run it once manually. A run that does not crash resumes the schedule."},
}

func newPanicFault(recovered *panics.Error) *Fault {
	fault := New(Panicked, "local", recovered.Value, "stack", strings.Join(recovered.Stack, "\n"))
	if len(recovered.Stack) > 0 {
		return fault.With("function", recovered.Stack[0])
	}
	return fault
}

// HasCrash reports whether the list has a panic, or the death of a process.
func (list Faults) HasCrash() bool {
	return slices.ContainsFunc(list, func(f *Fault) bool { return f.Code == Panicked || f.Code == ProcessDied })
}
