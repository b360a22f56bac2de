package testdb

import (
	"slices"
	"testing"
)

func TestOracleStatements(t *testing.T) {
	got := oracleStatements(`CREATE TABLE "time" (id integer, at TIME, z TIMESTAMP WITH TIME ZONE);; INSERT INTO t VALUES ('a;''BIGINT'); $$BEGIN NULL; END;$$; `)
	want := []string{`CREATE TABLE "time" (id NUMBER(10), at VARCHAR2(17), z TIMESTAMP WITH TIME ZONE)`, `INSERT INTO t VALUES ('a;''BIGINT')`, "BEGIN NULL; END;"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
