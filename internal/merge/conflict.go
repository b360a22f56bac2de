package merge

import (
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// contest is what is known about one row where the newer version wins. Both sites
// reach the same verdict from their own sides of it, so they end with the same row.
type contest struct {
	sender, receiver string
	origin           schema.Origin
	// here says that the receiver has the row, with the stamp that counts for it. Untouched says that it is as it came from its origin.
	here, untouched bool
	stamp           int64
	// seen is the stamp of the last version that the sender received, and seenOurs says that it came from the receiver.
	seen     int64
	seenOurs bool
}

// verdict says what becomes of an incoming change.
type verdict struct {
	takes bool
	// resends has the receiver send its version, or its delete, again, since the sender's is not the one that won.
	resends  bool
	conflict report.Code
}

// theirs reports whether the row is just what the sender sent before.
func (c contest) theirs() bool { return c.untouched && c.origin.Site == c.sender }

// wasDeletedHere reports whether the row was received, and then deleted by a site other than the sender.
func (c contest) wasDeletedHere() bool {
	return !c.here && c.origin.Stamp != schema.NoStamp && (c.origin.Print != 0 || c.origin.Site != c.sender)
}

// dependsOnTimestamps reports whether the receiver has a version, or a delete, that competes with the sender's.
func (c contest) dependsOnTimestamps() bool { return c.wasDeletedHere() || c.here && !c.theirs() }

// onWrite judges an incoming version, which differs from the receiver's in more than its stamp or not.
func (c contest) onWrite(stamp int64, differs bool) verdict {
	var v verdict
	switch received := c.origin.Stamp != schema.NoStamp; {
	case c.wasDeletedHere():
		if v.takes = stamp > c.origin.Stamp; v.takes {
			v.conflict = report.DeleteUndone
		} else if v.resends = true; stamp != c.origin.Stamp {
			v.conflict = report.ConflictKept
		}
		return v
	case !c.here && !received && c.seenOurs:
		return verdict{takes: true, conflict: report.DeleteUndone}
	case !c.here || c.theirs():
		return verdict{takes: true}
	case stamp != c.stamp:
		v.takes = stamp > c.stamp
	case (c.seen == stamp) != (c.origin.Stamp == stamp):
		v.takes = c.seen == stamp // an edit that left the stamp alone still comes after what it edited
	default:
		v.takes = c.sender < c.receiver
	}
	switch {
	case !differs:
	case v.takes && (c.seen < c.stamp || c.seen == schema.NoStamp):
		v.conflict = report.ConflictTaken
	// The version that was edited here may come again in a full bundle.
	case !v.takes && (stamp != c.origin.Stamp || c.origin.Site != c.sender):
		v.conflict, v.resends = report.ConflictKept, true
	}
	return v
}

// onDelete lets a delete through unless the row has an edit that the sender had not seen.
func (c contest) onDelete() verdict {
	if !c.here || c.theirs() || c.seen >= c.stamp && c.seen != schema.NoStamp {
		return verdict{takes: true}
	}
	if c.seen == schema.RetractedStamp {
		return verdict{}
	}
	return verdict{resends: true, conflict: report.DeleteLost}
}
