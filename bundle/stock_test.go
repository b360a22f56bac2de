package bundle_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/synch4go/synch/internal/testkit"
)

// TestStockToolsOpenIt follows docs/format.md with none of Synch's reading code.
func TestStockToolsOpenIt(t *testing.T) {
	hq, east, dir := newParty(t, "hq"), newParty(t, "east"), t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "identity.txt"), east.identity, 0o600))
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "bundle.age"), seal(t, hq, east, nil), 0o600))
	for _, args := range [][]string{{"age", "-d", "-i", "identity.txt", "-o", "bundle.zip", "bundle.age"}, {"unzip", "bundle.zip"}} {
		if _, err := exec.LookPath(args[0]); err != nil && os.Getenv("SYNCH_TEST_REQUIRE") != "1" {
			t.Skipf("%s is not installed; make test installs it", args[0])
		}
		tool := exec.CommandContext(t.Context(), args[0], args[1:]...)
		tool.Dir = dir
		if output, err := tool.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, output)
		}
	}
	entry := func(pattern string) []byte {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		if len(paths) != 1 {
			t.Fatalf("%s matches %q", pattern, paths)
		}
		content, err := os.ReadFile(paths[0])
		testkit.Must(t, err)
		return content
	}
	if signature := entry("SynchInfo.sig"); !bytes.Equal(signature[:32], hq.card.SigningKey) ||
		!ed25519.Verify(hq.card.SigningKey, entry("SynchInfo.json"), signature[32:]) {
		t.Error("the signature is not hq's")
	}
	hashOfScan := func(row int) string {
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(rows[row][5])))
		if string(entry("lob/"+hash)) != rows[row][5] {
			t.Errorf("the scan of row %d differs", row)
		}
		return hash
	}

	part := entry("data/*/rows-*.parquet")
	file, err := parquet.OpenFile(bytes.NewReader(part), int64(len(part)))
	testkit.Must(t, err)
	var got []string
	for _, field := range file.Schema().Fields() {
		got = append(got, field.Name()+" "+field.Type().String())
	}
	values := make([]parquet.Row, len(rows)+1)
	n, _ := file.RowGroups()[0].Rows().ReadRows(values)
	for _, row := range values[:n] {
		got = append(got, fmt.Sprintf("%s", []parquet.Value(row)))
	}
	want := []string{
		"id INT(64,true)", "amount DECIMAL(14,2)", "amount#exact BYTE_ARRAY", "booked DATE", "booked#exact BYTE_ARRAY",
		"paid TIMESTAMP(isAdjustedToUTC=true,unit=MICROS)", "paid#exact BYTE_ARRAY", "memo STRING", "scan BYTE_ARRAY", "scan#exact BYTE_ARRAY",
		"[1 -1250 <null> 2 <null> 1500000 <null> 办公用品 \x00\xff <null>]",
		"[2 <null> t:NaN <null> t:0000-00-00 <null> <null>  <null> B:" + hashOfScan(1) + "]",
		"[3 <null> <null> <null> <null> <null> t:infinity <null> <null> B:" + hashOfScan(2) + "]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
