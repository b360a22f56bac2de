package report

// UnmappedOracleText is the code of stored text that Oracle cannot convert to Unicode and back.
const UnmappedOracleText Code = "value.oracle-unmapped"

var oracleCatalogue = map[Code]entry{
	UnmappedOracleText: {Refused, cell + "the text has bytes that the server cannot convert from {charset} to Unicode and back.",
		"Correct the value, which DUMP({column}, 16) shows, or list the column in omit."},
}
