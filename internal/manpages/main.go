// Manpages writes a manual page for each command, and the shells' completions, into the folder that it is given.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"github.com/synch4go/synch/cmd"
)

func main() {
	root, man, completions := cmd.Commands(), filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root.DisableAutoGenTag = true
	err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Synch", Manual: "Synch"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "synch.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_synch")),
		root.GenFishCompletionFile(filepath.Join(completions, "synch.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "synch.ps1")))
	if err != nil {
		log.Fatal(err)
	}
}
