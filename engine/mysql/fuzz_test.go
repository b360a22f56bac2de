package mysql

import (
	"testing"

	"github.com/synch4go/synch/internal/testsplit"
)

func FuzzSplit(f *testing.F) {
	f.Add("-- a\nSELECT ';', `b`; /*!50000 SET a=1 */;\nDELIMITER //\nCREATE PROCEDURE p() BEGIN IF 1 THEN SELECT 1; END IF; END//")
	f.Fuzz(func(t *testing.T, script string) { testsplit.InOrder(t, script, new(conn).Split(script)) })
}
