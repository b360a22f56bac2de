package file_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/picker/file"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// request asks for a new file, for a table with the columns id, name and note.
func request(t testing.TB, name, content string) picker.Request {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return picker.Request{Source: &rules.Source{FileSource: rules.FileSource{Path: path}},
		Wanted: func(field string) bool { return slices.Contains([]string{"id", "name", "note"}, field) }}
}

// each visits the records. It returns nil at the end of the file.
func each(t testing.TB, request picker.Request, visit func(picker.Reader, picker.Record)) error {
	reader, err := file.Open(t.Context(), request)
	if err != nil {
		return err
	}
	defer reader.Close() //nolint:errcheck
	for {
		record, err := reader.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(reader, record)
	}
}

// read shows each record as NUMBER:FIELD=VALUE,... or NUMBER:bad, and then the code of the fault, if any.
func read(t testing.TB, request picker.Request) (string, error) {
	var shown []string
	err := each(t, request, func(reader picker.Reader, record picker.Record) {
		var fields []string
		decoder := reader.Layout().Decoder()
		if record.Err != nil || decoder.Members(decoder.Root(record.Data), func(name []byte, v picker.Value) {
			if v.Kind == picker.Text && len(v.Data) == 0 {
				v.Data = []byte(`""`)
			}
			fields = append(fields, fmt.Sprintf("%s=%s", name, v.Data))
		}) != nil {
			fields = []string{"bad"}
		}
		shown = append(shown, fmt.Sprintf("%d:%s", record.Number, strings.Join(fields, ",")))
	})
	if err != nil {
		shown = append(shown, string(report.FaultsOf(err)[0].Code))
	}
	return strings.Join(shown, " "), err
}

type example struct {
	name, content, want string
	// says is a part of the fault's message.
	says                           string
	file, encoding, records, sheet string
	noTable                        bool
}

func check(t *testing.T, name string, examples []example) {
	t.Parallel()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			r := request(t, cmp.Or(e.file, name), e.content)
			if r.Source.Encoding, r.Source.Records, r.Source.Sheet = e.encoding, e.records, e.sheet; e.noTable {
				r.Wanted = nil
			}
			if got, err := read(t, r); got != e.want || !strings.Contains(fmt.Sprint(err), e.says) {
				t.Errorf("got %q (%v)\nwant %q (%s)", got, err, e.want, e.says)
			}
		})
	}
}

func TestCSV(t *testing.T) {
	const two = "2:id=1,name=a 3:id=2,name=b"
	check(t, "a.csv", []example{
		{name: "clean", content: "id,name\n1,a\n2,b\n", want: two},
		{name: "BOM, CRLF and no last ending", content: "\ufeff\"id\",name\r\n1,a\r\n2,b", want: two},
		{name: "CR", content: "id,name\r1,a\r2,b\r", want: two},
		{name: "tabs", file: "A.TXT", content: "id\tname\n1\ta\n2\tb\n", want: two},
		{name: "semicolons", content: "id;name\n1;a,b,c\n", want: "2:id=1,name=a,b,c"},
		{name: "spaces after separators", content: "\"id\", \"name\", note\n1, a, \" b\"\n", want: "2:id=1,name=a,note= b"},
		{name: "spaces in values", content: "id, name\n1, a\n2,b\n", want: "2:id=1,name= a 3:id=2,name=b"},
		{name: "sep line", content: "sep=:\nid:name\n1:a\n", want: "3:id=1,name=a"},
		{name: "title", content: "Staff, all, by name\n\nname;x\n;\nid;name\n1;a\n", want: "6:id=1,name=a"},
		{name: "title in a feed", noTable: true, content: "Staff;\n\nx;y\n1;a\n", want: "4:x=1,y=a"},
		{name: "one column in a feed", noTable: true, content: "x\na\nb,c\n", want: "2:x=a 3:bad"},
		{name: "empty rows and columns", content: " id , name ,,\n\n,,,\n1,a,,\n  \n2,b\n", want: "4:id=1,name=a 6:id=2,name=b"},
		{name: "a separator ends each row", content: "id,name\n1,a,\n2,b,\n", want: two},
		{name: "shifted, short and long rows", content: "id,name,note\n1,a,b,\n2\n3,a,b,c\n4,,\n", want: "2:bad 3:bad 4:bad 5:id=4,name=,note="},
		{name: "joined files", content: "id,name\n1,a\n\ufeffid,name\n2,b\n", want: "2:id=1,name=a 4:id=2,name=b"},
		{name: "joined files with other columns", content: "id,name\n1,a\nid,name,note\n2,b,c\n", want: "source.record-above-header", says: "row 2"},
		{name: "joined files in another order", content: "name,note\na,b\nnote,name\nd,c\n", want: "2:name=a,note=b source.header-reordered", says: "row 3"},
		{name: "header between records", content: "1,a\nid,name\n2,b\n", want: "source.record-above-header", says: "row 1"},
		{name: "header sorted to the end", content: "1,a\n2,b\nid,name\n", want: "source.record-above-header"},
		{name: "header within one column", content: "1\nid\n2\n", want: "source.record-above-header"},
		{name: "labels above the header", content: "Staff,\nNumber,Full name\nid,name\n1,a\n", want: "4:id=1,name=a"},
		{name: "record with a placeholder above the header", content: "1,a,n/a\nid,name,note\n2,b,3\n", want: "source.record-above-header", says: "row 1"},
		{name: "record with only a key above the header", content: "E01,,\nid,name,note\nE02,b,c\n", want: "source.record-above-header", says: "row 1"},
		{name: "joined files in another order and case", content: "name,note\na,b\nNote,Name\nd,c\n", want: "2:name=a,note=b source.header-reordered"},
		{name: "joined files in another case", content: "name,note\na,b\nName,Note\nc,d\n", want: "2:name=a,note=b 4:name=c,note=d"},
		{name: "captions above the header", content: "Year: 2027,Unit: East\nid,name\n1,a\n", want: "3:id=1,name=a"},
		{name: "captions above no records", content: "单位：东镇,2027年1月\nid,name\n"},
		{name: "record with a colon above the header", content: "urn:a,a\nid,name\nurn:b,b\n", want: "source.record-above-header"},
		{name: "title above no records", content: "Staff\nid,name\n"},
		{name: "column with no name", content: ",id\n0,1\n", want: "2:column A=0,id=1"},
		{name: "guarded zeros", content: "id,name\n=\"00042\",\"=\"\"007\"\"\"\n", want: "2:id=00042,name=007"},
		{name: "line breaks in cells", content: "id,name\r\n\"\r\",\"a\r\n\nb\"\r\n2,b\r\n", want: "2:id=\r,name=a\r\n\nb 6:id=2,name=b"},
		{name: "quotes in cells", content: "id,name,note\n5\" x, \"a,\nb\",c\"\n", want: "2:id=5\" x,name=a,\nb,note=c\""},
		{name: "empty text", content: "id,name,note\n1,\"\",\n\"a\r\n\"\"\",,\"\"\n3\", \"\",\n", want: "2:id=1,name=\"\",note= 3:id=a\r\n\",name=,note=\"\" 5:id=3\",name=\"\",note="},
		{name: "empty text after spaces", content: "id, name, note\n1, \"\", \n", want: `2:id=1,name="",note=`},
		{name: "every cell in quotes", content: "Staff\n\"id\", \"name\",\n,\n\"1\", \"\",\n", want: "4:id=1,name="},
		{name: "all but NULL in quotes", content: "\"id\",\"name\"\n\"1\",\"\"\n\"2\",\n", want: `2:id=1,name="" 3:id=2,name=`},
		{name: "all but the header in quotes", content: "id,name\n\"1\",\"\"\n", want: `2:id=1,name=""`},
		{name: "text after a quote", content: "id,name\n1,\"a\"b\n2,b\n", want: "2:bad 3:id=2,name=b"},
		{name: "open quote", content: "id,name\n1,\"a\n2,b\n", want: "source.file-malformed", says: "from line 2"},
		{name: "repeated name", content: "id,name,name\n", want: "source.header-repeated", says: "B and C"},
		{name: "repeated name of no column", content: "id,x,x\n1,a,b\n", want: "2:id=1,x=a,x=b"},
		{name: "only a header", content: "id,name\n"},
		{name: "empty", want: "source.file-empty"},
		{name: "blank", content: "\ufeff\r\n,,\r\n", want: "source.file-empty"},
		{name: "UTF-16", content: "\xff\xfei\x00d\x00\n\x00-N", want: "2:id=中"},
		{name: "UTF-16 with no BOM", content: "i\x00d\x00", want: "source.file-encoding", says: "zero byte"},
		{name: "GBK", encoding: "GBK", content: "id\n\xd6\xd0\n", want: "2:id=中"},
		{name: "a BOM overrules", encoding: "GBK", content: "\ufeffid\n中\ufffd\n", want: "2:id=中\ufffd"},
		{name: "GBK unnamed", content: "id\r1\r\xd6\xd0\r", want: "source.file-encoding", says: "line 3"},
		{name: "not UTF-8 after its BOM", content: "\ufeffid\n\xd6\xd0\n", want: "source.file-encoding", says: "line 2"},
		{name: "not GBK", encoding: "GBK", content: "id\n1\n\xd6", want: "source.file-encoding", says: "not GBK text at line 3"},
		{name: "unknown encoding", encoding: "GKB", content: "id\n", want: "source.file-setting"},
		{name: "sheet", sheet: "x", content: "id\n", want: "source.file-setting"},
		{name: "xls", file: "a.xls", content: "id\n", want: "source.file-format"},
		{name: "workbook", content: "PK\x03\x04", want: "source.file-malformed", says: "workbook"},
	})
}

func TestJSON(t *testing.T) {
	check(t, "a.json", []example{
		{name: "list", content: "\ufeff[{\"id\":123456789012345678},\r\n{\"id\":\"00042\"}]", want: "1:id=123456789012345678 2:id=00042"},
		{name: "no records", content: "[]"},
		{name: "object", content: `{"id":1,"tags":[]}`, want: "1:id=1,tags=[]"},
		{name: "objects", content: "{\"id\":1}\n{\"id\":2}", want: "1:id=1 2:id=2"},
		{name: "path", records: "a.b", content: `{"b":[1],"a":{"x":{},"b":[{"id":1}],"y":2},"z":3}`, want: "1:id=1"},
		{name: "path unnamed", content: `{"a":{"b":[{"id":1}]}}`, want: "source.which-list", says: "--records a.b"},
		{name: "path absent", records: "b", content: `{"a":[]}`, want: "source.file-setting"},
		{name: "path to null", records: "a", content: `{"a":null}`, want: "source.file-setting"},
		{name: "path twice", records: "a", content: `{"a":[],"a":[]}`, want: "source.file-malformed"},
		{name: "two lists", content: `[][]`, want: "source.file-malformed"},
		{name: "syntax", content: "[\n{\"id\":1},\n{id:2}]", want: "1:id=1 source.file-malformed", says: "line 3"},
		{name: "blank", content: " \n", want: "source.file-empty"},
		{name: "lines", file: "a.jsonl", content: "{\"id\":1}\r\n\n{\"id\":\n{\"id\":2}", want: "1:id=1 3:bad 4:id=2"},
		{name: "lines cut off", file: "a.ndjson", content: "{\"id\":1}\n{\"id", want: "1:id=1 source.file-malformed", says: "cut off"},
		{name: "a list as lines", file: "a.jsonl", content: "[\n{\"id\":1},\n{\"id\":2}\n]\n", want: "source.file-malformed", says: "end in .json"},
		{name: "blank lines", file: "a.jsonl", content: "\n\n", want: "source.file-empty"},
	})
}

func TestJSONThatIsCutOffIsNeverAShorterList(t *testing.T) {
	t.Parallel()
	for path, whole := range map[string]string{"": `[{"id":1}, {"id":22}]`, "a": `{"a": [{"id":1}, {"id":22}], "n": 2}`} {
		for end := range len(whole) {
			r := request(t, "a.json", whole[:end])
			r.Source.Records = path
			if got, err := read(t, r); report.ClassOf(err) != report.Refused {
				t.Errorf("%s gives %s", whole[:end], got)
			}
		}
	}
}

func TestRecordsHaveALimit(t *testing.T) {
	long := strings.Repeat("x", picker.MaxRecord+1<<20)
	for name, start := range map[string]string{"a.json": `["`, "a.jsonl": `"`} {
		if _, err := read(t, request(t, name, start+long+long[:picker.MaxRecord/2])); !strings.Contains(fmt.Sprint(err), "larger than 64 MB") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestResume(t *testing.T) {
	t.Parallel()
	r := request(t, "a.csv", "id,name\n1,a\nbad\n3,c\n")
	r.Resumable = true
	var positions []string
	if err := each(t, r, func(reader picker.Reader, _ picker.Record) { positions = append(positions, reader.Position()) }); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"3:bad 4:id=3,name=c", "4:id=3,name=c", ""} {
		r.From = positions[i]
		if got, _ := read(t, r); got != want {
			t.Errorf("after %d records: %s", i+1, got)
		}
	}
	r.Source = request(t, "a.csv", "id,name\n1,A\nbad\n3,c\n").Source
	if got, _ := read(t, r); got != string(report.SourceChanged) {
		t.Errorf("another file gives %s", got)
	}
}

func TestAFileThatGrowsHasNoEnd(t *testing.T) {
	t.Parallel()
	r := request(t, "a.csv", "id\n1\n")
	err := each(t, r, func(picker.Reader, picker.Record) {
		if err := os.WriteFile(r.Source.Path, []byte("id\n1\n2\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	})
	if err == nil || report.FaultsOf(err)[0].Code != report.FileRewritten {
		t.Error(err)
	}
}

// FuzzText checks that any text gives records or a fault of its own.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"sep=;\nid;name\r1; \"a\r\n\";b\"\n", "id, name\n\"\n\", \"\"\n, ", `[{"id":1}]`, "{\"id\":[{}]}\n{", "\xff\xfea\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"a.csv", "a.json", "a.jsonl"} {
			if got, err := read(t, request(t, name, content)); report.ClassOf(err) == report.Failure {
				t.Errorf("%s: %s: %v", name, got, err)
			}
		}
	})
}

// FuzzQuotedCell checks that a cell in quotes comes out as it went in.
func FuzzQuotedCell(f *testing.F) {
	f.Add("a\r\n\"b\";\r,\n")
	f.Fuzz(func(t *testing.T, cell string) {
		cell = "x" + strings.ReplaceAll(strings.ToValidUTF8(cell, ""), "\x00", "")
		got, err := read(t, request(t, "a.csv", "id,name\r\n1\",\""+strings.ReplaceAll(cell, `"`, `""`)+"\"\r\n"))
		if got != "2:id=1\",name="+cell {
			t.Errorf("%q gives %q, %v", cell, got, err)
		}
	})
}

func BenchmarkCSV(b *testing.B) {
	content := "id,name,note,amount,day\n" + strings.Repeat("1234567,办公用品 paper,\"some, words\",1234.56,2027-01-04\n", 2_000_000)
	r := request(b, "a.csv", content)
	b.SetBytes(int64(len(content)))
	b.ReportAllocs()
	for b.Loop() {
		if err := each(b, r, func(picker.Reader, picker.Record) {}); err != nil {
			b.Fatal(err)
		}
	}
}
