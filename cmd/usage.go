package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/synch4go/synch/report"
)

// takes limits the number of arguments. Its error quotes none of them, because a stray one may be a URL with a password.
func takes(fewest, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		switch {
		case len(args) < fewest:
			return fmt.Errorf("an argument is missing; write %s %s", c.Root().Name(), c.Use)
		case len(args) > most:
			return fmt.Errorf("there are too many arguments; write %s %s", c.Root().Name(), c.Use)
		}
		return nil
	}
}

// needsSubcommand makes it an error to name none of a command's subcommands, or an unknown one.
func needsSubcommand(c *cobra.Command) {
	c.RunE = func(*cobra.Command, []string) error {
		return report.New(report.BadUsage, "detail", "An argument is missing", "command", c.CommandPath())
	}
}

// usageFault puts an error in the flags or arguments into one sentence.
func usageFault(c *cobra.Command, err error) *report.Fault {
	detail, suggestions, _ := strings.Cut(err.Error(), "Did you mean this?")
	invalid, isInvalid := errors.AsType[*pflag.InvalidValueError](err)
	if isInvalid && strings.Contains(invalid.GetFlag().Value.Type(), "int") {
		detail = fmt.Sprintf("--%s takes a whole number, not %q", invalid.GetFlag().Name, invalid.GetValue())
	}
	detail = strings.Join(strings.Fields(detail), " ")
	if suggestions != "" {
		detail += "; the nearest is " + strings.Fields(suggestions)[0]
	}
	if detail[0] >= 'a' && detail[0] <= 'z' {
		detail = strings.ToUpper(detail[:1]) + detail[1:]
	}
	return report.New(report.BadUsage, "detail", detail, "command", c.CommandPath())
}
