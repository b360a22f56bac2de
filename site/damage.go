package site

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// check compares a file with its checksums and mends it, once.
func (f *found) check(ctx context.Context) (media.Finding, error) {
	if f.finding == nil {
		finding, err := f.Check(ctx)
		if err != nil {
			return finding, err
		}
		f.finding = &finding
	}
	return *f.finding, nil
}

// describe adds to a result where the file is, and what a check found.
func (f *found) describe(result report.File) report.File {
	result.Notes = slices.Concat(f.ofSigner, result.Notes)
	if result.Path, result.Paths = f.Path(), f.Paths(); f.finding != nil {
		result.Notes = slices.Concat(f.finding.Notes, result.Notes)
	}
	return result
}

// read lets use read a file, and again if it failed on damage that could be mended. So an intact file is read only once.
func (s *Site) read(ctx context.Context, f *found, cards peers, use func(*bundle.Reader, int64) error) error {
	err := s.open(f, cards, use)
	// A driver may pass on damage in a value that it was streaming as a failure of its own.
	class, addressee := report.ClassOf(err), addresseeByName(f.Name)
	if class != report.Damaged && class != report.Failure || ctx.Err() != nil {
		return err
	}
	if f.passable && addressee != "" && !strings.EqualFold(addressee, s.Config.Site) {
		return err
	}
	checkedBefore := f.finding != nil
	switch finding, checkErr := f.check(ctx); {
	case checkErr != nil:
		return checkErr
	case finding.Mended && !checkedBefore:
		return s.open(f, cards, use)
	case finding.Faults != nil && class == report.Damaged:
		return finding.Faults
	}
	return err
}

// arrival is a file with the reason why it cannot be used, if there is one.
type arrival struct {
	*found
	err      error
	verified bool
}

// admit reads the manifests, and returns the files that have one. It reports on the rest.
// A damaged file is no refusal if an intact copy of it is here.
func (in *intake) admit(ctx context.Context, files []*found) (opened []*found) {
	var arrivals []*arrival
	copies := map[string]int{}
	for _, f := range files {
		if f.Orphaned() {
			continue
		}
		f.passable = !f.outright
		err := in.read(ctx, f, in.cards, func(r *bundle.Reader, _ int64) (err error) {
			if f.manifest = r.Manifest; in.passOver(f.manifest) == nil {
				f.ofSigner, err = in.meet(r)
			}
			return err
		})
		if arrivals = append(arrivals, &arrival{found: f, err: err}); err == nil && in.passOver(f.manifest) == nil {
			copies[f.manifest.ID]++
		}
	}
	intact := func(a *arrival) bool {
		if a.err == nil && !a.verified {
			a.verified, a.err = true, in.read(ctx, a.found, in.cards, func(r *bundle.Reader, _ int64) error { return r.Verify() })
		}
		return a.err == nil
	}
	twins := map[*arrival]*arrival{}
	for _, a := range arrivals {
		if a.err == nil && copies[a.manifest.ID] > 1 {
			intact(a)
		}
		if a.err == nil || report.ClassOf(a.err) != report.Damaged || a.manifest == nil && in.judge(a.found, a.err).Faults == nil && !strings.HasSuffix(a.Name, ".age") {
			continue
		}
		if i := slices.IndexFunc(arrivals, func(b *arrival) bool { return a.mayCopy(b, in.Config.Site) && a.CopyOf(b.Set) && intact(b) }); i >= 0 {
			twins[a] = arrivals[i]
		}
	}
	for _, a := range arrivals {
		switch {
		case a.err == nil:
			opened = append(opened, a.found)
		case twins[a] != nil:
			note := report.New(report.DamagedCopy, "path", a.Path(), "other", twins[a].Path())
			in.files = append(in.files, a.describe(report.File{Outcome: report.PassedOver, Notes: report.Faults{note}}))
		default:
			in.files = append(in.files, a.describe(in.judge(a.found, faultsOf(ctx, a.err))))
		}
	}
	return opened
}

// mayCopy spares a stick with the files of many sites from comparing each with each.
func (a *arrival) mayCopy(b *arrival, site string) bool {
	named := addresseeByName(a.Name)
	return b.err == nil && b.manifest.Addressee() == site && (named == "" || strings.EqualFold(named, site))
}
