package importer

import "testing"

func TestMayWriteStaged(t *testing.T) {
	for sql, expected := range map[string]bool{
		"": false,
		"INSERT INTO log SELECT amount FROM {staged}":                       false,
		"DELETE FROM {staged} WHERE amount < 0":                             false,
		"UPDATE total SET amount = (SELECT SUM(amount) FROM {staged})":      false,
		"SELECT 1 FROM t FOR UPDATE; SELECT amount FROM {staged}; SET @a=1": false,
		"UPDATE {staged} SET amount_due = 0":                                false,
		"update {staged}\nset \"AMOUNT\" = 0":                               true,
		"UPDATE rate r JOIN {staged} s USING (id) SET s.amount = r.n":       true,
		"INSERT INTO {staged} SELECT * FROM extra":                          true,
	} {
		if got := mayWriteStaged(sql, "amount"); got != expected {
			t.Errorf("mayWriteStaged(%q) = %v, expected %v", sql, got, expected)
		}
	}
}
