package file_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/synch4go/synch/report"
)

// written returns a workbook as excelize saves it.
func written(t testing.TB, fill func(*excelize.File) error) string {
	t.Helper()
	f := excelize.NewFile()
	var out strings.Builder
	if err := errors.Join(fill(f), f.Write(&out), f.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func sheets(t testing.TB, rows map[string][][]any) string {
	return written(t, func(f *excelize.File) (err error) {
		for name, rows := range rows {
			_, added := f.NewSheet(name)
			for i, row := range rows {
				err = errors.Join(err, added, f.SetSheetRow(name, fmt.Sprint("A", i+1), &row))
			}
		}
		return err
	})
}

// replaced returns a workbook with other content in some parts.
func replaced(t testing.TB, book string, parts map[string]string) string {
	t.Helper()
	in, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	out := zip.NewWriter(&text)
	for _, f := range in.File {
		if content, ok := parts[f.Name]; !ok {
			err = errors.Join(err, out.Copy(f))
		} else if w, err := out.Create(f.Name); err != nil {
			t.Fatal(err)
		} else if _, err := io.WriteString(w, content); err != nil {
			t.Fatal(err)
		}
	}
	if err = errors.Join(err, out.Close()); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

const (
	sheetPart, stringsPart = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
	sheetStart, sheetEnd   = `<worksheet><sheetData><row><c t="s"><v>0</v></c></row>`, `</sheetData></worksheet>`
)

func onlyHeader(t testing.TB) string { return sheets(t, map[string][][]any{"Sheet1": {{"id"}}}) }

func TestWorkbooks(t *testing.T) {
	staff, notes := [][]any{{"Staff"}, {}, {"id", " name"}, {1}, {}, {2, "b", "c"}}, [][]any{{"Read me"}}
	const rows = "4:id=1,name= 6:bad"
	book, plain := sheets(t, map[string][][]any{"A": staff, "B": staff, "Notes": notes}), onlyHeader(t)
	with := func(sheet string) string { return replaced(t, plain, map[string]string{sheetPart: sheet}) }
	cell := func(xml string) string { return with(sheetStart + "<row>" + xml + "</row>" + sheetEnd) }
	check(t, "a.xlsx", []example{
		{name: "one sheet with rows", noTable: true, content: sheets(t, map[string][][]any{"A": {{"Staff"}, {"x", "y"}, {1, true}}}), want: "3:x=1,y=true"},
		{name: "one sheet that fits", content: sheets(t, map[string][][]any{"A": staff, "Notes": notes}), want: rows},
		{name: "two that fit", content: book, want: "source.which-sheet", says: `"Notes"`},
		{name: "named", content: book, sheet: "b", want: rows},
		{name: "misnamed", content: book, sheet: "C", want: "source.which-sheet", says: "none is named C"},
		{name: "empty", content: book, sheet: "Sheet1", want: "source.file-empty"},
		{name: "cut off", content: book[:len(book)/2], want: "source.file-malformed"},
		{name: "sheet cut off", content: with(sheetStart), want: "source.file-malformed", says: "cut off"},
		{name: "password", content: "\xd0\xcf\x11\xe0", want: "source.file-malformed", says: "password"},
		{name: "bomb", content: with(strings.Repeat(" ", 17<<20)), want: "source.file-malformed", says: "unpacks to 17 MB"},
		{name: "error", content: cell(`<c t="e"><f>NA()</f><v>#N/A</v></c>`), want: "2:bad"},
		{name: "formula", content: cell(`<c><f>1+1</f><v>2</v></c>`), want: "2:id=2"},
		{name: "formula with no result", content: cell(`<c><f>1+1</f><v/></c>`), want: "2:bad"},
		{name: "formula with empty text", content: cell(`<c t="str"><f>""</f><v/></c>`)},
		{name: "rich text", content: cell(`<c t="inlineStr"><is><r><t>a_x000D_</t></r> <r><t>_x005F_x0041_</t></r><rPh><t>c</t></rPh></is></c>`), want: "2:id=a\r_x0041_"},
		{name: "no such text", content: cell(`<c t="s"><v>1</v></c>`), want: "source.file-malformed"},
		{name: "cell twice", content: cell(`<c r="A2"/><c r="A2"/>`), want: "source.file-malformed"},
	})
}

func TestStoredValues(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		stored   string
		format   any
		from1904 bool
		want     string
	}{
		{"19.989999999999998", 0, false, "id=19.99"},
		{"1.2345", 2, false, "id=1.2345"},
		{"1E-7", 0, false, "id=0.0000001"},
		{"42", "00000", false, "id=00042"},
		{"42", `[Red]0.0 "days"`, false, "id=42"},
		{"123456789012345678", 0, false, "id=123456789012345678"},
		{"1.23456789012345E+17", 0, false, "id=1.23456789012345E+17"},
		{"1234567890123450", 0, false, "id=1.23456789012345E+15"},
		{"46391", 14, false, "id=2027-01-04"},
		{"44929", 14, true, "id=2027-01-04"},
		{"0", 14, true, "id=1904-01-01"},
		{"46391", 31, false, "id=2027-01-04"},
		{"46391.333333333336", `[$-804]yyyy"年"m"月"d"日";@`, false, "id=2027-01-04 08:00:00"},
		{"46391", 22, false, "id=2027-01-04 00:00:00"},
		{"0.50000578703703702", "h:mm:ss.000 AM/PM", true, "id=12:00:00.5"},
		{"1.5", "[h]:mm", false, "id=36:00:00"},
		{"59", 14, false, "id=1900-02-28"},
		{"60", 14, false, "bad"},
		{"-1", 14, false, "bad"},
	} {
		book := written(t, func(f *excelize.File) error {
			var style excelize.Style
			if code, custom := c.format.(string); custom {
				style.CustomNumFmt = &code
			} else {
				style.NumFmt = c.format.(int)
			}
			id, err := f.NewStyle(&style)
			return errors.Join(err, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &c.from1904}),
				f.SetCellStr("Sheet1", "A1", "id"), f.SetCellDefault("Sheet1", "A2", c.stored), f.SetCellStyle("Sheet1", "A2", "A2", id))
		})
		if got, err := read(t, request(t, "a.xlsx", book)); got != "2:"+c.want {
			t.Errorf("%v gives %s, %v", c, got, err)
		}
	}
	book := sheets(t, map[string][][]any{"A": {{"id", "name"}, {"110101199003070011", time.Date(2027, 1, 4, 23, 59, 59, 0, time.UTC)}}})
	if got, err := read(t, request(t, "a.xlsx", book)); got != "2:id=110101199003070011,name=2027-01-04 23:59:59" {
		t.Error(got, err)
	}
}

func TestTextsBeyondMemory(t *testing.T) {
	t.Parallel()
	var texts, sheet, want strings.Builder
	for i := range 20_000 {
		text := strings.Repeat(fmt.Sprintf("%010d", i), 90)
		fmt.Fprintf(&texts, "<si><t>%s</t></si>", text)
		fmt.Fprintf(&sheet, `<row><c t="s"><v>%d</v></c></row>`, i+1)
		fmt.Fprintf(&want, " %d:id=%s", i+2, text)
	}
	book := replaced(t, onlyHeader(t), map[string]string{sheetPart: sheetStart + sheet.String() + sheetEnd, stringsPart: "<sst><si><t>id</t></si>" + texts.String() + "</sst>"})
	large := request(t, "a.xlsx", book)
	large.Scratch = filepath.Join(t.TempDir(), "state")
	if _, err := read(t, large); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the spill file is not in the scratch directory: %v", err)
	}
	large.Scratch = t.TempDir()
	if got, err := read(t, large); got != want.String()[1:] {
		t.Errorf("the texts differ: %v", err)
	}
}

func TestInlineStringWithAValueIsReadOnce(t *testing.T) {
	const row = `<row><c t="inlineStr"><v>Ann</v><is><t>Ann</t></is></c></row>`
	book := replaced(t, onlyHeader(t), map[string]string{sheetPart: sheetStart + row + sheetEnd})
	check(t, "a.xlsx", []example{{name: "both forms", content: book, want: "2:id=Ann"}})
}

// FuzzSheet checks that any sheet gives records or a fault of its own.
func FuzzSheet(f *testing.F) {
	f.Add(`<row r="3"><c r="A3" s="1"><f>1</f><v>1.5</v></c><c t="s"><v>0</v></c></row>`, "[h]:mm")
	book := onlyHeader(f)
	f.Fuzz(func(t *testing.T, rows, format string) {
		styles := `<styleSheet><numFmts><numFmt numFmtId="200" formatCode="` + format + `"/></numFmts><cellXfs><xf/><xf numFmtId="200"/></cellXfs></styleSheet>`
		content := replaced(t, book, map[string]string{sheetPart: sheetStart + rows + sheetEnd, "xl/styles.xml": styles})
		if got, err := read(t, request(t, "a.xlsx", content)); report.ClassOf(err) == report.Failure {
			t.Errorf("%s: %v", got, err)
		}
	})
}
