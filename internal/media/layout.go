package media

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/synch4go/synch/report"
)

const (
	sumsSuffix   = ".sha256"
	paritySuffix = ".parity"

	minVolumeSize = 10_000
	maxVolumes    = 9999
)

// Layout says how a file lies on the medium. The zero value is one piece with no recovery data.
type Layout struct {
	// VolumeSize is the most bytes in one file.
	VolumeSize int64
	// Parity is the amount of recovery data, in percent.
	Parity int
}

// ParseLayout reads a size such as 700MB and a percentage such as 10%. Either may be empty.
func ParseLayout(volumeSize, parity string) (l Layout, err error) {
	if volumeSize != "" {
		// The library drops commas, and would take 1,5GB for 15GB.
		size, err := humanize.ParseBytes(volumeSize)
		if err != nil || size < minVolumeSize || size > math.MaxInt64 || strings.Contains(volumeSize, ",") {
			return l, report.New(report.BadVolumeSize, "value", volumeSize)
		}
		l.VolumeSize = int64(size)
	}
	if parity != "" {
		if l.Parity, err = strconv.Atoi(strings.TrimSuffix(parity, "%")); err != nil || l.Parity < 1 || l.Parity > 100 {
			return l, report.New(report.BadParity, "value", parity)
		}
	}
	return l, nil
}

// volumeName names one of count pieces, from zero. The count is in the name so that a missing last one is noticed.
func volumeName(name string, index, count int) string {
	if count == 1 {
		return name
	}
	width := max(3, len(strconv.Itoa(count)))
	return fmt.Sprintf("%s.%0*d-of-%0*d", name, width, index+1, width, count)
}

type role int

const (
	content role = iota
	recovery
	checksums
)

// member is what a file's name says of it.
type member struct {
	// of is the name of the whole file that it is part of, or accompanies.
	of           string
	role         role
	index, count int
}

var numbered = regexp.MustCompile(`^(.+)\.(\d{3,4})-of-(\d{3,4})$`)

func parseName(name string) member {
	m := member{of: name, count: 1}
	if match := numbered.FindStringSubmatch(name); match != nil {
		number, _ := strconv.Atoi(match[2]) // they are digits
		count, _ := strconv.Atoi(match[3])
		if number >= 1 && number <= count && volumeName(match[1], number-1, count) == name {
			m = member{of: match[1], index: number - 1, count: count}
		}
	}
	if strings.HasSuffix(m.of, ".age"+paritySuffix) {
		m.of, m.role = strings.TrimSuffix(m.of, paritySuffix), recovery
	} else if strings.HasSuffix(name, ".age"+sumsSuffix) {
		m.of, m.role = strings.TrimSuffix(name, sumsSuffix), checksums
	}
	return m
}
