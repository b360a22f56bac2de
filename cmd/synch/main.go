// Synch moves database tables between sites that have no network between them.
package main

import (
	"os"

	"github.com/synch4go/synch/cmd"
)

func main() { os.Exit(cmd.Main(nil)) }
