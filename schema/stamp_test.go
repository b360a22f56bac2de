package schema

import "testing"

func TestUpgradeMicros(t *testing.T) {
	const micros = 1_591_012_800_123_000
	// Format 1 scaled the first 2^40 units of an integer as seconds, and added the rest as microseconds.
	for stored, expected := range map[int64]int64{
		NoStamp:                          NoStamp,
		micros:                           micros,
		Second<<40 + micros/1000 - 1<<40: micros,
		Second<<40 + micros - 1<<40:      micros,
		1_000_000_000_000 * Second:       1_000_000_000_000_000,
	} {
		if actual := UpgradeMicros(stored); actual != expected {
			t.Errorf("UpgradeMicros(%d) = %d, expected %d", stored, actual, expected)
		}
	}
}
