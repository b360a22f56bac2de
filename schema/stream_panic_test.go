package schema_test

import (
	"errors"
	"testing"

	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/schema"
)

func TestAheadSurvivesPanicsOnBothSides(t *testing.T) {
	for _, side := range []string{"producer", "consumer"} {
		producerEnded := false
		stream := schema.Ahead(func(yield func(*schema.Batch, error) bool) {
			defer func() { producerEnded = true }()
			for yield(schema.NewBatch(nil), nil) {
				if side == "producer" {
					panic(side)
				}
			}
		})
		err := panics.Catch(func() error {
			return schema.Each(stream, func(*schema.Batch) error {
				if side == "consumer" {
					panic(side)
				}
				return nil
			})
		})
		recovered, ok := errors.AsType[*panics.Error](err)
		if !ok || recovered.Value != side || !producerEnded {
			t.Errorf("panic in the %s: got %v, producerEnded = %t", side, err, producerEnded)
		}
	}
}
