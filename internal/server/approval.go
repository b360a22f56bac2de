package server

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// isRequestedBy reports whether a refusal asks for the consent.
func (c consent) isRequestedBy(fault *report.Fault) bool {
	return strings.Contains(fault.Remedy(), c.flag)
}

// getPreviewedID returns the identity that a file of a preview has in the real run.
func getPreviewedID(f *report.File) rules.FileID {
	id := rules.GetFileID(f)
	if f.Outcome == report.NoChanges {
		id.Number++ // rows may be written before the export
	}
	return id
}

// buildApproval returns the job's approval, with an entry for each file that its page shows.
func buildApproval(job *state.Job) *rules.Approval {
	request := job.Request
	approval := cmp.Or(request.Approval, new(rules.Approval))
	for _, f := range listShownFiles(job) {
		if approval.FindFile(getPreviewedID(f)) != nil {
			continue
		}
		entry := rules.FileApproval{FileID: getPreviewedID(f)}
		// Options that a program gave hold for all files.
		if request.Approval == nil {
			entry.Adopt, entry.TakeOver = request.Adopt, request.TakeOver
			entry.AllowScripts, entry.AllowSchemaChange = request.AllowScripts, request.AllowSchemaChange
		}
		approval.Files = append(approval.Files, entry)
	}
	return approval
}

// listShownFiles returns the job's bundles and loads. Audits and receipts change no row.
func listShownFiles(job *state.Job) (files []*report.File) {
	if job.Run == nil {
		return nil
	}
	for i := range job.Run.Files {
		f := &job.Run.Files[i]
		if f.Feed != "" && f.Kind != string(bundle.Audit) && f.Kind != string(bundle.Receipt) {
			files = append(files, f)
		}
	}
	return files
}

// giveConsent returns the job's request as a preview, with a consent for just the refusals that asked for it.
func giveConsent(job *state.Job, c consent) state.Request {
	request := job.Request
	request.DryRun, request.Approval = true, buildApproval(job)
	request.Approval.Confirmed = false
	c.give(&request)
	for _, f := range listShownFiles(job) {
		entry := request.Approval.FindFile(getPreviewedID(f))
		for _, fault := range f.Faults {
			if c.grant != nil && c.isRequestedBy(fault) {
				c.grant(entry, f, fault)
			}
		}
	}
	return request
}

// grantDeletes keeps the number that a refusal showed, since the next preview may be unable to count.
func grantDeletes(entry *rules.FileApproval, _ *report.File, fault *report.Fault) {
	deleteCount, _ := strconv.ParseInt(fault.Args["gone"], 10, 64) // with none, nothing is allowed
	setMaxDeletes(entry, fault.Table, deleteCount)
}

func grantAdopt(choice rules.Adopt) func(*rules.FileApproval, *report.File, *report.Fault) {
	return func(entry *rules.FileApproval, _ *report.File, _ *report.Fault) { entry.Adopt = choice }
}

func grantSchemaChange(entry *rules.FileApproval, f *report.File, _ *report.Fault) {
	entry.AllowSchemaChange, entry.SQL = true, f.SQL
}

func grantScripts(entry *rules.FileApproval, _ *report.File, _ *report.Fault) {
	entry.AllowScripts = true
}

func grantTakeOver(entry *rules.FileApproval, _ *report.File, fault *report.Fault) {
	entry.TakenTables = append(entry.TakenTables, rules.OwnedTable{Table: fault.Table, Owner: fault.Local})
}

func setMaxDeletes(entry *rules.FileApproval, table string, limit int64) {
	if entry.MaxDeletes == nil {
		entry.MaxDeletes = map[string]int64{}
	}
	entry.MaxDeletes[table] = limit
	if limit == 0 {
		delete(entry.MaxDeletes, table)
	}
}

// confirmPreview returns the request that runs a preview for real, and is limited to what that showed.
func confirmPreview(job *state.Job) state.Request {
	request := job.Request
	request.DryRun, request.Approval = false, buildApproval(job)
	request.Approval.Confirmed = true
	for i := range request.Approval.Files {
		request.Approval.Files[i].Planned = false
	}
	for _, f := range listShownFiles(job) {
		if f.Outcome != report.Planned && f.Outcome != report.NoChanges {
			continue
		}
		entry := request.Approval.FindFile(getPreviewedID(f))
		entry.Planned = true
		if entry.AllowSchemaChange {
			entry.SQL = slices.Concat(entry.SQL, f.SQL)
		}
		allowedDeletes := entry.MaxDeletes
		entry.MaxDeletes = nil
		for _, table := range f.Tables {
			switch {
			case request.Command == state.Export:
				setMaxDeletes(entry, table.Name, table.Departed)
			case table.Uncompared:
				setMaxDeletes(entry, table.Name, max(table.Departed, allowedDeletes[table.Name]))
			default:
				setMaxDeletes(entry, table.Name, table.Deleted)
			}
		}
	}
	return request
}

// isOutdated reports whether a job was refused for going beyond its preview.
func isOutdated(job *state.Job) bool {
	return slices.ContainsFunc(listShownFiles(job), func(f *report.File) bool {
		return report.Is(f.Faults.Err(), report.NotPreviewed) || report.Is(f.Faults.Err(), report.MoreDeletes)
	})
}
