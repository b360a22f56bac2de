package oracle_test

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestTriggerThatWritesStreamIsRefusedByFake(t *testing.T) {
	source, fake, hq, east := intoFake(t, testdb.SQLite,
		"CREATE TABLE voucher (id integer PRIMARY KEY); CREATE TABLE posting (id integer PRIMARY KEY, amount integer)")
	testsite.Send(hq, east)
	fake.AddInsertTrigger("POST", "VOUCHER", "POSTING", "INSERT INTO POSTING VALUES (NEW.ID * 10, 0)")

	source.Exec("INSERT INTO voucher VALUES (1); INSERT INTO posting VALUES (10, 100)")
	fake.Log = nil
	testsite.Send(hq, east)
	golden(t, fake, "triggers")
	want(t, fake, "posting", "10|100")

	source.Exec("INSERT INTO voucher VALUES (2); INSERT INTO posting VALUES (21, 100)")
	fault, _ := refused(t, hq, east, report.TriggerWroteStream)
	testkit.Says(t, fault.Error(), "posting", "(post)", "id=20")
	want(t, fake, "posting", "10|100")
}
