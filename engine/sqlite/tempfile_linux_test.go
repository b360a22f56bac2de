package sqlite

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/sqlgen"
)

func TestTemporaryFilesAreEncrypted(t *testing.T) {
	directory := t.TempDir()
	t.Setenv("SQLITE_TMPDIR", directory)
	path := filepath.Join(t.TempDir(), "a b?#%41.db")
	db, err := Open(t.Context(), engine.Address{URL: "sqlite:" + path, Missing: engine.Create})
	testkit.Must(t, err)
	defer func() { testkit.Must(t, db.Close()) }()
	// The small cache makes the table, the sort and the statement journal spill.
	testkit.Must(t, engine.ExecAll(t.Context(), db, "CREATE TABLE t (id)", "PRAGMA temp.cache_size = 10", "BEGIN",
		`CREATE TEMP TABLE staged AS WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 30000)
		SELECT 'confidential ' || n AS name FROM s`,
		"CREATE INDEX temp.by_name ON staged (name)", "SAVEPOINT a", "UPDATE staged SET name = 'x'", "ROLLBACK TO a"))
	count, err := engine.Number(t.Context(), db, sqlgen.Number("COUNT(DISTINCT name)", "staged", ""))
	testkit.Must(t, err)
	testkit.Equal(t, "the row count", count, 30000)
	_, err = os.Stat(path)
	testkit.Must(t, err)

	// The files are unlinked, so only this process's descriptors lead to them.
	descriptors, err := filepath.Glob("/proc/self/fd/*")
	testkit.Must(t, err)
	byteCount := 0
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, directory) {
			content, err := os.ReadFile(descriptor)
			testkit.Must(t, err)
			testkit.Equal(t, "plaintext is in "+target, bytes.Contains(content, []byte("confidential")), false)
			byteCount += len(content)
		}
	}
	testkit.Equal(t, "the rows spilled", byteCount > 500_000, true)
}
