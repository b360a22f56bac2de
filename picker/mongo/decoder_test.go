package mongo

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/picker"
)

func only(t *testing.T, d picker.Decoder, document []byte) (v picker.Value) {
	t.Helper()
	testkit.Must(t, d.Members(d.Root(document), func(_ []byte, member picker.Value) { v = member }))
	return v
}

func date(milliseconds string) string { return `{"$date":{"$numberLong":"` + milliseconds + `"}}` }

func binary(base64, subtype string) string {
	return `{"$binary":{"base64":"` + base64 + `","subType":"` + subtype + `"}}`
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		given      string
		kind       picker.Kind
		data, json string
	}{
		{`null`, picker.Null, ``, `null`},
		{`{"$undefined":true}`, picker.Null, ``, `null`},
		{`"00042 \"é\u0000"`, picker.Text, "00042 \"é\x00", `"00042 \"é\u0000"`},
		{`""`, picker.Text, ``, `""`},
		{`true`, picker.Bool, `true`, `true`},
		{`-2147483648`, picker.Number, `-2147483648`, `-2147483648`},
		{`9223372036854775807`, picker.Number, `9223372036854775807`, `9223372036854775807`},
		{`0.1`, picker.Number, `0.1`, `0.1`},
		{`12000000.0`, picker.Number, `12000000`, `12000000`},
		{`5e-324`, picker.Number, `5e-324`, `5e-324`},
		{`{"$numberDouble":"-Infinity"}`, picker.Number, `-Infinity`, `{"$numberDouble":"-Infinity"}`},
		{`{"$numberDouble":"NaN"}`, picker.Number, `NaN`, `{"$numberDouble":"NaN"}`},
		{`{"$numberDecimal":"-0.050"}`, picker.Number, `-0.050`, `-0.050`},
		{`{"$numberDecimal":"1234567890123456789012345678.901234"}`, picker.Number, `1234567890123456789012345678.901234`, `1234567890123456789012345678.901234`},
		{`{"$numberDecimal":"1E+6000"}`, picker.Number, `1E+6000`, `1E+6000`},
		{`{"$numberDecimal":"Infinity"}`, picker.Number, `Infinity`, `{"$numberDouble":"Infinity"}`},
		{`{"$oid":"65a1b2c3d4e5f60718293a4b"}`, picker.Text, `65a1b2c3d4e5f60718293a4b`, `"65a1b2c3d4e5f60718293a4b"`},
		{date("-1"), picker.Instant, `1969-12-31T23:59:59.999Z`, `{"$date":"1969-12-31T23:59:59.999Z"}`},
		{date("253402300800000"), picker.Instant, `10000-01-01T00:00:00Z`, `{"$date":"10000-01-01T00:00:00Z"}`},
		{date("-62198755200000"), picker.Instant, `-0001-01-01T00:00:00Z`, `{"$date":"-0001-01-01T00:00:00Z"}`},
		{date("9223372036854775807"), picker.Instant, `292278994-08-17T07:12:55.807Z`, `{"$date":"292278994-08-17T07:12:55.807Z"}`},
		{binary("AP8=", "00"), picker.Binary, "\x00\xff", binary("AP8=", "00")},
		{binary("AP8=", "02"), picker.Binary, "\x00\xff", binary("AP8=", "00")},
		{binary("ABEiM0RVZneImaq7zN3u/w==", "04"), picker.Text, `00112233-4455-6677-8899-aabbccddeeff`, `"00112233-4455-6677-8899-aabbccddeeff"`},
		{`{"$timestamp":{"t":4294967295,"i":2}}`, picker.Number, `18446744069414584322`, `18446744069414584322`},
		{`{"$regularExpression":{"pattern":"^a.","options":"im"}}`, picker.Text, `/^a./im`, `"/^a./im"`},
		{`{"$code":"f()"}`, picker.Text, `f()`, `"f()"`},
		{`{"$symbol":"s"}`, picker.Text, `s`, `"s"`},
		{`{"$minKey":1}`, picker.Text, `{"$minKey":1}`, `"{\"$minKey\":1}"`},
	} {
		d := newDecoder()
		v := only(t, d, testdb.BSON(t, `{"v":`+c.given+`}`))
		if json, err := d.JSON(v); v.Kind != c.kind || string(v.Data) != c.data || string(json) != c.json || err != nil {
			t.Errorf("%s gives kind %d, %q and %s (%v)", c.given, v.Kind, v.Data, json, err)
		}
	}
}

func TestJSONLosesNothing(t *testing.T) {
	list := `[9007199254740993,1.0,{"$numberDecimal":"0.10"},{"$date":"2024-02-29T01:02:03.004Z"},` + date("-1") + `,` + binary("AP8=", "80") +
		`,{"$oid":"65a1b2c3d4e5f60718293a4b"},{"$numberDouble":"NaN"},"<` + "\ufffd" + `\\ufffd>",[],{}]`
	for _, text := range []string{list, `{"z":` + list + `,"a":null}`} {
		d := newDecoder()
		if json, err := d.JSON(only(t, d, testdb.BSON(t, `{"v":`+text+`}`))); string(json) != text || err != nil {
			t.Errorf("%s\nbecame %s (%v)", text, json, err)
		}
	}
	document, err := bson.Marshal(bson.M{"v": bson.A{"\\\xff"}})
	testkit.Must(t, err)
	d := newDecoder()
	if json, err := d.JSON(only(t, d, document)); err == nil {
		t.Errorf("text that is not UTF-8 became %s", json)
	}
}

func TestDecimalsKeepTheirDigits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		sign := strings.Repeat("-", random.IntN(2))
		want, err := bson.ParseDecimal128(fmt.Sprintf("%s%dE%d", sign, random.Uint64()>>random.IntN(65), 5-random.IntN(45)))
		testkit.Must(t, err)
		high, low := want.GetBytes()
		text := appendDecimal(nil, high, low)
		if got, err := bson.ParseDecimal128(string(text)); got != want || err != nil {
			t.Fatalf("%s became %s", want, text)
		}
	}
}

func TestDecoderDoesNotAllocate(t *testing.T) {
	document := testdb.BSON(t, `{"a":{"$oid":"65a1b2c3d4e5f60718293a4b"},"b":[1,2.5,"x",true,{"c":{"$numberDecimal":"19.90"}}],"d":`+date("1")+`,"e":`+binary("ABEiM0RVZneImaq7zN3u/w==", "04")+`}`)
	d := newDecoder()
	var visit func([]byte, picker.Value)
	visit = func(_ []byte, v picker.Value) {
		if v.Kind >= picker.Object {
			testkit.Must(t, d.Members(v, visit))
		}
	}
	if n := testing.AllocsPerRun(100, func() { visit(nil, d.Root(document)) }); n > 0 {
		t.Errorf("a document takes %v allocations", n)
	}
	for size := range len(document) {
		if d.Members(d.Root(document[:size]), visit) == nil {
			t.Errorf("the first %d bytes passed for a document", size)
		}
	}
}
