// Package cmd is the synch command: flags, printing and exit codes. A program that
// has callbacks of its own calls [Main] with them, and gets the whole command line.
package cmd

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // Windows has no zones of these names

	"github.com/spf13/cobra"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/cluster"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// heapGoal makes the collector work harder before the process nears 256 MB.
const heapGoal = 150 << 20

// Main runs the command in os.Args and returns its exit code. Hooks may be nil.
func Main(hooks *callback.Registry) int {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(heapGoal)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	return execute(ctx, hooks, userLanguage(), os.Args[1:], os.Stdout, os.Stderr)
}

// app is one run of the command.
type app struct {
	hooks       *callback.Registry
	out, errOut printer
	dir         string
	json        bool
	// started tells an error of the command from one in its flags and arguments.
	started bool
	// shown says that the error has been printed with the results.
	shown bool
}

// Commands returns the tree of commands, to write manuals from.
func Commands() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "synch",
		Short:         "Move database tables between sites that have no network between them",
		Long:          "Synch moves database tables between sites in encrypted, signed files.\nTo see it work, run: synch demo",
		Version:       version(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(c *cobra.Command, _ []string) error {
			err := c.ValidateRequiredFlags()
			a.started = err == nil
			a.keepJSONEnglish()
			return err
		},
	}
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "the site's `folder`")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print results as JSON")
	cobra.CheckErr(root.MarkPersistentFlagDirname("directory"))
	root.AddCommand(a.demoCommand(), a.initCommand(), a.trustCommand(), a.revokeCommand(), a.keysCommand(), a.kitCommand(), a.checkCommand(),
		a.exportCommand(), a.importCommand(), a.loadCommand(), a.serveCommand(), a.clusterCommand(), a.workerCommand(), a.tokenCommand(),
		a.inspectCommand(), a.verifyCommand(), a.statusCommand(), a.historyCommand(), a.versionCommand())
	return root
}

func execute(ctx context.Context, hooks *callback.Registry, language report.Language, args []string, stdout, stderr io.Writer) int {
	a := &app{hooks: hooks, out: printer{stdout, language}, errOut: printer{stderr, language}}
	root := a.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it was just added
	needsSubcommand(completion)
	translateHelp(root, language)

	var command *cobra.Command
	err := panics.Catch(func() (err error) {
		command, err = root.ExecuteContextC(ctx)
		return err
	})
	if report.Is(err, report.Panicked) && command == nil {
		a.shown = false // the panic may have interrupted the printing
	} else if err != nil && !a.started {
		// The parser may have stopped before it came to --json.
		err, a.json = usageFault(command, err), slices.Contains(args, "--json")
		a.keepJSONEnglish()
	}
	if err != nil && !a.shown {
		if a.errOut.faults("", report.FaultsOf(err)); a.json {
			a.printJSON(map[string]report.Faults{"faults": report.FaultsOf(err)})
		}
	}
	return int(report.ClassOf(err))
}

// keepJSONEnglish gives a program the same words on both streams, whoever runs it.
func (a *app) keepJSONEnglish() {
	if a.json {
		a.out.language, a.errOut.language = report.English, report.English
	}
}

func (a *app) open(ctx context.Context) (*site.Site, error) {
	s, err := site.Open(a.dir, a.hooks)
	if err == nil {
		backstage.Of(s).ShareBy(cluster.Offer)
		s.AskPassphrase = a.askSecret(ctx, a.errOut.say("Passphrase for the keys of %s: ", s.Config.Site))
	}
	return s, err
}

// onSite makes a command's function of one that needs the open site.
func (a *app) onSite(run func(ctx context.Context, s *site.Site, args []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) error {
		s, err := a.open(c.Context())
		if err != nil {
			return err
		}
		return run(c.Context(), s, args)
	}
}

// show prints a result as JSON, or else by asText.
func (a *app) show(result any, asText func()) {
	if a.json {
		a.printJSON(result)
	} else {
		asText()
	}
}

func (a *app) printJSON(result any) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(result) // results are plain data
	a.out.json(text.String())
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
