package tabulate

import (
	"slices"
	"testing"
	"time"
)

func FuzzSpelling(f *testing.F) {
	for _, text := range []string{"1.234,50", "1,234", "1'234.5", "31/12/2024 1:05 PM", "2024年1月2日", "Jan. 5, 2024"} {
		f.Add(text, uint8(0))
	}
	digits := func(text []byte) string {
		return string(slices.DeleteFunc(slices.Clone(text), func(c byte) bool { return c < '0' || c > '9' }))
	}
	f.Fuzz(func(t *testing.T, text string, known uint8) {
		s := speller{known: habits(known) & (decimals | dateOrders)}
		if number, problem := s.number([]byte(text)); problem == "" && digits(number) != digits([]byte(text)) {
			t.Errorf("%q becomes %q", text, number)
		}
		if date, problem := s.date([]byte(text)); problem == "" && !yearFirst.Match(date[:len(time.DateOnly)]) {
			t.Errorf("%q becomes %q", text, date)
		}
	})
}
