package state

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// Command names a kind of job.
type Command string

// The commands.
const (
	Export Command = "export"
	Import Command = "import"
	Load   Command = "load"
)

// Request is an export, an import or a load that is to be run later or elsewhere. Its fields are the flags of the command.
type Request struct {
	Command         Command `json:"command"`
	DryRun          bool    `json:"dry_run,omitempty"`
	AllowMassDelete bool    `json:"allow_mass_delete,omitempty"`
	// Approval is set by the console's buttons.
	Approval *rules.Approval `json:"approval,omitempty"`

	Feeds      []string `json:"feeds,omitempty" command:"export"`
	To         []string `json:"to,omitempty" command:"export"`
	Label      string   `json:"label,omitempty" command:"export"`
	Full       bool     `json:"full,omitempty" command:"export"`
	Since      *int64   `json:"since,omitempty" command:"export"`
	Resync     bool     `json:"resync,omitempty" command:"export"`
	Audit      bool     `json:"audit,omitempty" command:"export"`
	VolumeSize string   `json:"volume_size,omitempty" command:"export"`
	Parity     string   `json:"parity,omitempty" command:"export"`

	// Upload names the folder, among the site's uploads, to import. Inbox names files in its inbox.
	Upload            string      `json:"upload,omitempty" command:"import"`
	Inbox             []string    `json:"inbox,omitempty" command:"import"`
	Adopt             rules.Adopt `json:"adopt,omitempty" command:"import"`
	TakeOver          bool        `json:"take_over,omitempty" command:"import"`
	AllowSchemaChange bool        `json:"allow_schema_change,omitempty" command:"import"`
	AllowScripts      bool        `json:"allow_scripts,omitempty" command:"import"`

	Source  string  `json:"source,omitempty" command:"load"`
	Batch   *uint32 `json:"batch,omitempty" command:"load"`
	Restart bool    `json:"restart,omitempty" command:"load"`
}

// CheckFields refuses an unknown command, and a field that is set though it belongs to another command.
func (r Request) CheckFields() error {
	if !slices.Contains([]Command{Export, Import, Load}, r.Command) {
		return report.New(report.BadRequest, "local", `command must be "export", "import" or "load"`)
	}
	for field, value := range reflect.ValueOf(r).Fields() {
		command := Command(field.Tag.Get("command"))
		if command != "" && command != r.Command && !value.IsZero() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return report.New(report.BadRequest, "local", fmt.Sprintf("%s is an option of %s, not of %s", name, command, r.Command))
		}
	}
	return nil
}
