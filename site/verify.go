package site

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/report"
)

// Verify checks the signature and every byte of the files at the paths, and those
// for other sites against their checksums. It needs no database.
func (s *Site) Verify(ctx context.Context, paths ...string) (*report.Run, error) {
	cards, err := s.peers()
	return verifyEach(ctx, paths, cmp.Or(err, s.Unlock()), func(f *found) report.File {
		result := report.File{Outcome: report.Intact}
		err := s.read(ctx, f, cards, func(r *bundle.Reader, size int64) error {
			result = r.Manifest.Summary(report.Intact)
			result.Bytes, result.Tables = size, nil
			return r.Verify()
		})
		if err == nil {
			// The recovery data is worth checking before it is needed.
			_, err = f.check(ctx)
		}
		if result.Faults = faultsOf(ctx, err); err == nil {
			return result
		} else if result.Kind != "" {
			result.Outcome = report.Rejected
			return result
		}
		// Checksums do not vouch for a file that is said to be for this site, or that its keys found wrong.
		sealed := report.FaultsOf(err)[0].Code == report.WrongKey || f.finding != nil && f.finding.Faults != nil
		if sealed && !strings.EqualFold(addresseeByName(f.Name), s.Config.Site) {
			if result, checked := verifyUnopened(ctx, f); checked {
				return result
			}
		}
		return s.judge(f, err)
	})
}

// VerifyChecksums checks the files at the paths against their checksums. It needs no site and no keys.
func VerifyChecksums(ctx context.Context, paths ...string) (*report.Run, error) {
	return verifyEach(ctx, paths, nil, func(f *found) report.File {
		result, checked := verifyUnopened(ctx, f)
		if !checked && !f.outright && !strings.HasSuffix(f.Name, ".age") {
			return report.File{Outcome: report.PassedOver}
		}
		return result
	})
}

func verifyUnopened(ctx context.Context, f *found) (result report.File, checked bool) {
	finding, err := f.check(ctx)
	if err = cmp.Or(err, finding.Faults.Err()); err == nil {
		err = f.Read(func(_ io.ReaderAt, size int64) error { result.Bytes = size; return nil })
	}
	if err == nil && finding.Unchecked {
		err = report.New(report.NoChecksums, "name", f.Name+".sha256")
	}
	if result.Outcome, result.Faults = report.Rejected, faultsOf(ctx, err); err == nil {
		result.Outcome, result.Notes = report.Intact, report.Faults{report.New(report.ChecksumsOnly)}
	}
	return result, !finding.Unchecked
}

func verifyEach(ctx context.Context, paths []string, earlier error, verify func(*found) report.File) (*report.Run, error) {
	run := &report.Run{Command: "verify", Started: time.Now(), Files: []report.File{}}
	files, err := gather(paths)
	err = cmp.Or(earlier, err)
	for i := 0; i < len(files) && err == nil; i, err = i+1, ctx.Err() {
		result := files[i].describe(verify(files[i]))
		if files[i].Close(); result.Outcome == report.Intact && files[i].finding.Mended {
			result.Outcome = report.Repaired
		}
		run.Files = append(run.Files, result)
	}
	run.Faults, run.Seconds = faultsOf(ctx, err), time.Since(run.Started).Seconds()
	return run, run.Err()
}

// Inspection is what a file's signed manifest says.
type Inspection struct {
	Path        string           `json:"path"`
	Bytes       int64            `json:"bytes"`
	Fingerprint string           `json:"signer_fingerprint"`
	Manifest    *bundle.Manifest `json:"manifest"`
}

// Inspect checks a file's signature and returns its manifest. It needs no database.
func (s *Site) Inspect(ctx context.Context, path string) (inspection *Inspection, err error) {
	cards, err := s.peers()
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil {
		return nil, unreadable(path, err)
	} else if info.IsDir() {
		return nil, report.New(report.BadUsage, "detail", path+" is a folder; inspect takes one file, and verify takes folders")
	}
	files, err := gather([]string{path})
	if err != nil {
		return nil, err
	}
	defer files[0].Close()
	err = s.read(ctx, files[0], cards, func(r *bundle.Reader, size int64) error {
		inspection = &Inspection{path, size, r.Signer.Fingerprint(), r.Manifest}
		return nil
	})
	return inspection, err
}
