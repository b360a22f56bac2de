//go:build linux

// Bench times whole synch processes beside what a DBA would use instead, on the
// same servers, and prints a Markdown table. Run it with `make bench`.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var (
	//go:embed payments.sql
	payments []byte
	//go:embed shapes.sql
	shapes []byte
	//go:embed prelude.sh
	prelude string
	//go:embed hub.sh
	hubPrelude string
	//go:embed shapes.sh
	shapesPrelude string
)

// contender is one way to do a piece of work. Its scripts run after the embedded ones.
type contender struct {
	name string
	// prepare is not timed, and run is.
	prepare, run string
	// target is how many times faster Synch means to be than this peer.
	target float64
}

// race is one piece of work. Verify fails unless Synch's last run gave the right result.
type race struct {
	name          string
	setup, verify string
	synch         contender
	peers         []contender
	// sizes, if set, prints the size of what Synch wrote and of what the peer did.
	sizes string
	// peak, if set, prints the most kilobytes that Synch took, where it runs outside the timed script.
	peak string
}

func main() {
	only := flag.String("only", "", "run only the races whose names match this `regexp`")
	rounds := flag.Int("rounds", 3, "take the median of this many runs")
	replace := flag.String("replace", "", "be a peer: load the JSON file in the argument into the MariaDB with this `DSN`")
	byAPI := flag.Bool("exchange", false, "be a contender: export from hq and import at east through the Go API")
	flag.Parse()
	var err error
	switch {
	case *replace != "":
		err = replaceInto(*replace, flag.Arg(0))
	case *byAPI:
		err = exchangeByAPI(context.Background())
	default:
		err = runRaces(regexp.MustCompile(*only), *rounds)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runRaces(only *regexp.Regexp, rounds int) error {
	dir, err := os.MkdirTemp("", "synch-bench-")
	if err != nil {
		return err
	}
	err = errors.Join(os.WriteFile(filepath.Join(dir, "payments.sql"), payments, 0o600), os.WriteFile(filepath.Join(dir, "shapes.sql"), shapes, 0o600))
	if err == nil {
		fmt.Println("| work | Synch | peak memory | peer | peer took | ratio | target |\n| --- | --- | --- | --- | --- | --- | --- |")
	}
	for _, r := range slices.Concat(races, sampleRaces(), shapeRaces()) {
		if err == nil && only.MatchString(r.name) {
			err = r.run(dir, rounds)
		}
	}
	return errors.Join(err, os.RemoveAll(dir))
}

type measurement struct {
	seconds float64
	peakMB  int64
	output  string
}

func shell(dir, script string) (measurement, error) {
	command := exec.Command("bash", "-c", prelude+hubPrelude+shapesPrelude+script)
	self, _ := os.Executable() // without it, the one peer that needs it fails
	command.Dir, command.Env = dir, append(os.Environ(), "BENCH="+self)
	start := time.Now()
	output, err := command.CombinedOutput()
	if err != nil {
		return measurement{}, fmt.Errorf("%s: %w\n%s", script, err, output)
	}
	return measurement{time.Since(start).Seconds(), command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10, string(output)}, nil
}

// run lets the contenders take turns, so that a slow minute is slow for all.
func (r race) run(dir string, rounds int) error {
	if _, err := shell(dir, r.setup); err != nil {
		return err
	}
	contenders := append(slices.Clone(r.peers), r.synch)
	times := make([][]float64, len(contenders))
	var peak int64
	for range rounds {
		for i, c := range contenders {
			if _, err := shell(dir, c.prepare+"\nsettle"); err != nil {
				return err
			}
			m, err := shell(dir, c.run)
			if err != nil {
				return err
			}
			if times[i] = append(times[i], m.seconds); i == len(r.peers) {
				peak = max(peak, m.peakMB)
			}
		}
	}
	if r.peak != "" {
		m, err := shell(dir, r.peak)
		if err != nil {
			return err
		}
		kilobytes, _ := strconv.ParseInt(strings.TrimSpace(m.output), 10, 64)
		peak = kilobytes >> 10
	}
	if _, err := shell(dir, r.verify); err != nil {
		return fmt.Errorf("%s gave a wrong result: %w", r.name, err)
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[rounds/2] }
	ours := median(len(r.peers))
	if len(r.peers) == 0 {
		fmt.Printf("| %s | %.2f s | %d MB | | | | |\n", r.name, ours, peak)
	}
	for i, peer := range r.peers {
		verdict := "met"
		if median(i)/ours < peer.target {
			verdict = "**missed**"
		}
		fmt.Printf("| %s | %.2f s | %d MB | %s | %.2f s | %.2f× | %g×, %s |\n", r.name, ours, peak,
			strings.ReplaceAll(peer.name, "|", `\|`), median(i), median(i)/ours, peer.target, verdict)
	}
	return r.printSizes(dir)
}

func (r race) printSizes(dir string) error {
	m, err := shell(dir, r.sizes)
	if fields := strings.SplitN(strings.TrimSpace(m.output), "\n", 3); len(fields) == 3 {
		ours, _ := strconv.ParseFloat(fields[0], 64)
		theirs, _ := strconv.ParseFloat(fields[1], 64)
		fmt.Printf("| %s, size | %.2f MB | | %s | %.1f MB | %.3g of it | |\n", r.name, ours/1e6, fields[2], theirs/1e6, ours/theirs)
	}
	return err
}
