package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/sqlite"
	"github.com/synch4go/synch/sqlgen"
)

// A callback reads from run.DB in this way.
func ExampleNumber() {
	ctx := context.Background()
	db, err := sqlite.Open(ctx, engine.Address{URL: "sqlite:absent.db", Missing: engine.Pretend})
	if err != nil {
		log.Panic(err)
	}
	defer db.Close() //nolint:errcheck
	fmt.Println(engine.ExecAll(ctx, db, "CREATE TABLE item (n int)", "INSERT INTO item VALUES (2), (3)"))
	fmt.Println(engine.Number(ctx, db, sqlgen.Number("SUM(n)", "item", "")))
	// Output:
	// <nil>
	// 5 <nil>
}
