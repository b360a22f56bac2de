package media

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/report"
)

const name = "hq.budget.east.000001.zip.age"

func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed))).Read(data)
	return data
}

func finish(t testing.TB, dir string, data []byte, layout Layout) Moves {
	t.Helper()
	p, err := NewPacket(dir, "hq", layout)
	testkit.Must(t, err)
	for part := range slices.Chunk(data, 70_001) {
		_, err = p.Write(part)
		testkit.Must(t, err)
	}
	moves, err := p.Finish(t.Context(), filepath.Join(dir, name))
	testkit.Must(t, err)
	return moves
}

func publish(t testing.TB, data []byte, layout Layout) []string {
	t.Helper()
	moves := finish(t, t.TempDir(), data, layout)
	testkit.Must(t, moves.Publish())
	return moves.Paths()
}

func load(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return data
}

// check checks the first set at the paths, and reads it if it has no faults.
func check(t testing.TB, paths ...string) (finding Finding, data []byte) {
	t.Helper()
	s := Collect(paths)[0]
	defer s.Close()
	finding, err := s.Check(t.Context())
	if testkit.Must(t, err); finding.Faults == nil {
		testkit.Must(t, s.Read(func(file io.ReaderAt, size int64) (err error) {
			data, err = io.ReadAll(io.NewSectionReader(file, 0, size))
			return err
		}))
	}
	return finding, data
}

func wantMended(t *testing.T, what string, want []byte, paths ...string) {
	t.Helper()
	if finding, got := check(t, paths...); !finding.Mended || len(finding.Notes) == 0 || !bytes.Equal(got, want) {
		t.Errorf("%s of %d bytes: %+v, and %d bytes", what, len(want), finding, len(got))
	}
}

func wantFault(t *testing.T, code report.Code, number string, paths ...string) {
	t.Helper()
	if f, _ := check(t, paths...); f.Mended || f.Faults == nil || f.Faults[0].Code != code || f.Faults[0].Args["number"] != number {
		t.Errorf("%+v, want %s %s", f, code, number)
	}
}

func spoil(data []byte, at, n int) []byte {
	data = slices.Clone(data)
	copy(data[at:], noise(at, n))
	return data
}

func scatter(random *rand.Rand, data []byte, sectors int) []byte {
	data = slices.Clone(data)
	for range sectors {
		at := random.IntN(len(data)) &^ 511
		copy(data[at:], noise(at, 512))
	}
	return data
}

func TestRepair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{4_100, 102_400, 102_401, 1_000_003, 9_000_000} {
		data, burst := noise(-1, size), size/20
		paths := publish(t, data, Layout{Parity: 10})
		parity := load(t, paths[1])
		if size > 1e6 && len(parity) > size/8 { // a tenth, and two CRCs for each block
			t.Errorf("%d bytes have %d of recovery data", size, len(parity))
		}
		if finding, got := check(t, paths...); finding.Mended || finding.Notes != nil || !bytes.Equal(got, data) {
			t.Errorf("intact: %+v", finding)
		}
		parities := [][]byte{parity, spoil(parity, 0, len(parity)/5), parity[:len(parity)*4/5], scatter(random, parity, 1+len(parity)/512/100)}
		for i, damaged := range [][]byte{
			spoil(data, 0, burst), spoil(data, size-burst, burst), spoil(data, random.IntN(size-burst), burst),
			data[:size-burst], scatter(random, data, 1+size/512/100), append(slices.Clone(data), 0),
		} {
			testkit.Must(t, os.WriteFile(paths[0], damaged, 0o600))
			for j, parity := range parities {
				if size > 2e6 && j != i%len(parities) {
					continue
				}
				testkit.Must(t, os.WriteFile(paths[1], parity, 0o600))
				wantMended(t, fmt.Sprint("damage ", i, ", recovery data ", j), data, paths...)
			}
			if !bytes.Equal(load(t, paths[0]), damaged) {
				t.Error("the medium was changed")
			}
		}
		// Another file of this name is not turned into the one that the recovery data is for.
		testkit.Must(t, os.WriteFile(paths[1], parity, 0o600))
		testkit.Must(t, os.WriteFile(paths[0], noise(-2, size), 0o600))
		wantFault(t, report.WrongChecksum, "", paths...)
	}
}

// scratched cannot read one sector in every 150.
type scratched struct{ *os.File }

func (f scratched) ReadAt(p []byte, offset int64) (int, error) {
	for sector := offset / 512; sector*512 < offset+int64(len(p)); sector++ {
		if sector%150 == 0 {
			clear(p)
			return 0, syscall.EIO
		}
	}
	return f.File.ReadAt(p, offset)
}

func TestReadErrors(t *testing.T) {
	data := noise(1, 2_000_000)
	paths := publish(t, data, Layout{VolumeSize: 700_000, Parity: 10})
	defer func(before func(string) (piece, error)) { openPiece = before }(openPiece)
	openPiece = func(path string) (piece, error) {
		file, err := os.Open(path)
		return scratched{file}, err
	}
	wantMended(t, "read errors", data, paths...)
}

func TestVolumes(t *testing.T) {
	data, layout := noise(1, 30_000), Layout{VolumeSize: 10_000}
	paths, stale, second := publish(t, data, layout), publish(t, noise(2, 30_000), layout), publish(t, data, layout)
	if len(paths) != 4 || !bytes.Equal(slices.Concat(load(t, paths[0]), load(t, paths[1]), load(t, paths[2])), data) {
		t.Fatalf("%v are not three volumes of the file and their checksums", paths)
	}
	elsewhere := filepath.Join(t.TempDir(), filepath.Base(paths[2]))
	testkit.Must(t, os.Rename(paths[2], elsewhere))
	wantFault(t, report.MissingVolume, "3", paths[0])
	if _, got := check(t, elsewhere, paths[1]); !bytes.Equal(got, data) {
		t.Error("volumes in two folders are not the file")
	}
	testkit.Must(t, os.Rename(stale[2], elsewhere))
	testkit.Must(t, os.Rename(stale[3], filepath.Join(filepath.Dir(elsewhere), name+sumsSuffix)))
	wantFault(t, report.WrongVolume, "3", elsewhere, paths[0])
	testkit.Must(t, os.Truncate(second[0], 5))
	wantMended(t, "two damaged copies", data, elsewhere, paths[0], second[0])
}

func TestParityInVolumes(t *testing.T) {
	data := noise(1, 300_000)
	paths := publish(t, data, Layout{VolumeSize: 10_000, Parity: 10})
	for _, path := range paths {
		if size := len(load(t, path)); size > 10_000 {
			t.Errorf("%s has %d bytes", path, size)
		}
	}
	testkit.Must(t, errors.Join(os.Remove(paths[29]), os.Remove(paths[30])))
	wantMended(t, "a lost volume of each", data, paths[0])
	testkit.Must(t, errors.Join(os.Remove(paths[3]), os.Remove(paths[4]), os.Remove(paths[5])))
	wantFault(t, report.MissingVolume, "4", paths[0])
}

func TestPublishResumesAndReplaces(t *testing.T) {
	dir := t.TempDir()
	for done := range 5 {
		testkit.Must(t, finish(t, dir, noise(9, 45_000), Layout{VolumeSize: 10_000, Parity: 50}).Publish())
		data := noise(done, 25_000)
		moves := finish(t, dir, data, Layout{VolumeSize: 10_000})
		testkit.Must(t, moves.Publish())
		for _, move := range moves[:done] {
			testkit.Must(t, os.Rename(move.Path, move.Draft))
		}
		testkit.Must(t, moves.Publish())
		left, err := os.ReadDir(dir)
		if _, got := check(t, moves[0].Path); err != nil || len(left) != len(moves) || !bytes.Equal(got, data) {
			t.Errorf("with %d left to name, the folder has %v, %v", done, left, err)
		}
		if testkit.Must(t, os.Remove(moves[1].Path)); moves.Publish() == nil {
			t.Error("a lost volume was not noticed")
		}
	}
}

func TestGridsAreSound(t *testing.T) {
	for size := int64(1); size < 1<<42; size += size/7 + 1 {
		for percent := 1; percent <= 100; percent++ {
			g := newGrid(size, Layout{math.MaxInt64, percent})
			if !g.sound() || g.Rows*g.columns()*g.Block < size || percent == 10 && ceil(size/20/g.Block+2, g.columns()) > g.Spare && size > 512 {
				t.Fatalf("%d%%: %+v", percent, g)
			}
		}
	}
}

func FuzzLayout(f *testing.F) {
	for text, want := range map[string]int64{"700MB": 700e6, "4 gb": 4e9, "1.5GiB": 3 << 29, "700": 0, "0": 0, "-1GB": 0, "1,5GB": 0, "big": 0, "15EB": 0} {
		if l, err := ParseLayout(text, ""); l.VolumeSize != want || (err == nil) != (want > 0) {
			f.Errorf("%s: %v, %v", text, l, err)
		}
		f.Add(text, "10%")
	}
	f.Fuzz(func(t *testing.T, size, parity string) {
		l, err := ParseLayout(size, parity)
		if err == nil && (size != "" && l.VolumeSize < minVolumeSize || parity != "" && (l.Parity < 1 || l.Parity > 100)) || err != nil && report.ClassOf(err) != report.Usage {
			t.Errorf("%+v, %v", l, err)
		}
	})
}

func FuzzName(f *testing.F) {
	for _, suffix := range []string{"", ".002-of-003", ".parity.0001-of-1000", ".sha256", ".000-of-001"} {
		f.Add(name + suffix)
	}
	f.Fuzz(func(t *testing.T, name string) {
		m := parseName(name)
		if m.index < 0 || m.index >= m.count || volumeName(m.of+[]string{"", paritySuffix, sumsSuffix}[m.role], m.index, m.count) != name {
			t.Errorf("%+v", m)
		}
	})
}

func FuzzSums(f *testing.F) {
	f.Add(sumLine(noise(1, 32), name) + "rubbish\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		for name, digest := range parseSums(text) {
			if again := parseSums(digest + "  " + name + "\n"); again[name] != digest {
				t.Errorf("%q does not read back: %v", name, again)
			}
		}
	})
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func spanOf(data []byte) *span {
	size := int64(len(data))
	return &span{pieces: []piece{inMemory{bytes.NewReader(data)}}, step: max(1, size), size: size, stored: size}
}

// FuzzParity puts any header, with a good CRC, before any recovery data.
func FuzzParity(f *testing.F) {
	data := noise(1, 3_000)
	g, damaged := newGrid(3_000, Layout{minVolumeSize, 10}), spoil(data, 600, 10)
	f.Add(g.Size, g.Step, g.Block, g.Rows, g.Spare, load(f, publish(f, data, Layout{minVolumeSize, 10})[1])[headerSize:])
	f.Fuzz(func(t *testing.T, size, step, block, rows, spare int64, rest []byte) {
		p, err := repair(t.Context(), spanOf(damaged), spanOf(append(grid{size, step, block, rows, spare}.header(), rest...)))
		if errors.Is(err, errBeyondRepair) {
			return
		}
		testkit.Must(t, err)
		defer p.close()
		_, err = io.Copy(io.Discard, io.NewSectionReader(patched{p, spanOf(damaged)}, 0, p.Size))
		testkit.Must(t, err)
	})
}
