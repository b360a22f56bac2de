package rules

import "github.com/synch4go/synch/report"

// ExportOptions are the choices of one export.
type ExportOptions struct {
	// Feeds and To narrow the export to these feeds, and these peers or groups.
	Feeds, To []string
	// Out is the folder for the bundles. It defaults to the site's outbox.
	Out string
	// PerPeer puts each peer's files in a folder of its name there.
	PerPeer bool
	// VolumeSize, such as "700MB", is the most that one file holds. Parity, such as "10%", adds recovery data.
	VolumeSize, Parity string
	// Label names the reporting period. A labelled bundle is written even if nothing changed.
	Label string
	// Full sends every row. Resync does so in a new epoch, for when history is lost.
	Full, Resync bool
	// Since, if set, makes the bundle cover everything after that number.
	Since *int64
	// Audit also writes a bundle of fingerprints for the receiver to compare.
	Audit           bool
	DryRun          bool
	AllowMassDelete bool
	// Approval, if set, confines the run to what a preview showed.
	Approval *Approval
	Progress report.Progress
}

// ImportOptions are the choices of one import.
type ImportOptions struct {
	// Paths are files or folders, which are never changed.
	Paths []string
	// Out is the folder for the receipts. It defaults to the site's outbox.
	Out    string
	DryRun bool
	Adopt  Adopt
	// Restore takes the bundles that the site wrote for itself, which are otherwise passed over.
	Restore bool
	// TakeOver lets the stream have tables that another one fills.
	TakeOver        bool
	AllowMassDelete bool
	// AllowScripts lets the SQL text of the bundles run. SkipScripts passes over versions of it, each as NAME@VERSION.
	AllowScripts bool
	SkipScripts  []string
	// AllowSchemaChange follows the drops, and the changes of keys and types, that can stop the sender's rows.
	AllowSchemaChange bool
	// Approval, if set, confines the run to what a preview showed.
	Approval *Approval
	Progress report.Progress
}

// Adopt says what becomes, when a sender starts afresh, of the rows that it no longer has.
type Adopt string

// The choices.
const (
	Keep  Adopt = "keep"
	Prune Adopt = "prune"
)

// LoadOptions are the choices of one load.
type LoadOptions struct {
	// Source names a section of synch.toml. Without it, Adjust describes a file.
	Source string
	// Adjust, if set, may change this run's copy of the source's settings.
	Adjust func(*Source)
	DryRun bool
	// Restart reads a source from its start, though an earlier load in batches has not ended.
	Restart         bool
	AllowMassDelete bool
	// Approval, if set, confines the run to what a preview showed.
	Approval *Approval
	Progress report.Progress
	// Committed, if set, is told of each batch.
	Committed func(report.Batch)
}
