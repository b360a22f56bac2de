package cmd

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/synch4go/synch/report"
)

// userLanguage reads the locale's variables in gettext's order, and asks the system if none is set.
func userLanguage() report.Language {
	locale, _, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), "@")
	name, charset, _ := strings.Cut(locale, ".")
	// Synch writes UTF-8, which a terminal in GBK would garble.
	if name == "C" || name == "POSIX" || charset != "" && !strings.EqualFold(strings.ReplaceAll(charset, "-", ""), "utf8") {
		return report.English
	}
	wanted := strings.Split(os.Getenv("LANGUAGE")+":"+name, ":")
	if name == "" {
		wanted = append(wanted, systemLanguages()...)
	}
	for i := range wanted {
		wanted[i], _, _ = strings.Cut(strings.ReplaceAll(wanted[i], "_", "-"), ".")
	}
	return report.ChooseLanguage(strings.Join(wanted, ","))
}

// translateHelp rewrites what --help shows for the root and all commands under it.
func translateHelp(root *cobra.Command, language report.Language) {
	if language == report.English {
		return
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultVersionFlag()
	template := root.UsageTemplate()
	for _, heading := range []string{"Usage:", "Examples:", "Available Commands:", "Global Flags:", "Flags:", `Use "{{.CommandPath}} [command] --help" for more information about a command.`} {
		template = strings.ReplaceAll(template, heading, language.Say(heading))
	}
	root.SetUsageTemplate(template)
	root.PersistentFlags().BoolP("help", "h", false, "show this help")
	var visit func(*cobra.Command)
	visit = func(c *cobra.Command) {
		c.Short, c.Long = language.Say(c.Short), language.Say(c.Long)
		c.LocalFlags().VisitAll(func(flag *pflag.Flag) { flag.Usage = language.Say(flag.Usage) })
		for _, sub := range c.Commands() {
			visit(sub)
		}
	}
	visit(root)
}
