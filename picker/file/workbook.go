package file

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

const (
	// A part of a workbook may unpack to maxRatio times its size, and to anyRatio bytes whatever its size.
	maxRatio, anyRatio = 200, 16 << 20
	// maxIndex is the size of the largest part that is read whole.
	maxIndex = 32 << 20
)

// workbook is what the sheets of an xlsx file share. It is read here, and not by excelize, whose
// stream of rows has neither the types nor the formats of cells, and takes damaged XML for a sheet's end.
type workbook struct {
	archive *zip.Reader
	size    uint64
	sheets  []sheet
	// from1904 says that days count from 1904, as in old workbooks from a Mac.
	from1904 bool
	// styles has the number format of each style.
	styles []numberFormat
	shared sharedStrings
}

type sheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

func (w *workbook) open(content *io.SectionReader) (err error) {
	start := make([]byte, len(oldWorkbook))
	if _, err := content.ReadAt(start, 0); err == nil && string(start) == oldWorkbook {
		return errors.New("it has a password, or is in the old .xls format")
	}
	w.size = uint64(content.Size())
	if w.archive, err = zip.NewReader(content, content.Size()); errors.Is(err, zip.ErrFormat) {
		return errors.New("it is cut off, or is no xlsx workbook")
	} else if err != nil {
		return err
	}
	roots, err := w.relationsOf("")
	for _, root := range roots {
		if root.Type == "officeDocument" {
			return w.readIndex(root.Target)
		}
	}
	return cmp.Or(err, errors.New("it is no xlsx workbook"))
}

func (w *workbook) readIndex(part string) error {
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheet `xml:"sheets>sheet"`
	}
	relations, err := w.relationsOf(part)
	if err = cmp.Or(err, w.decode(part, &index)); err != nil {
		return err
	}
	w.from1904 = index.Properties.From1904
	targets, read := map[string]relation{}, map[string]func(string) error{"styles": w.readStyles, "sharedStrings": w.readShared}
	for _, r := range relations {
		if targets[r.ID] = r; read[r.Type] != nil {
			if err := read[r.Type](r.Target); err != nil {
				return err
			}
			delete(read, r.Type)
		}
	}
	for _, s := range index.Sheets {
		if r, found := targets[s.ID]; !found {
			return fmt.Errorf("its sheet %s is missing", s.Name)
		} else if s.part = r.Target; r.Type == "worksheet" {
			w.sheets = append(w.sheets, s)
		}
	}
	return nil
}

// relationsOf returns a part's relations, with the last word of their types and the whole paths of their targets.
func (w *workbook) relationsOf(part string) ([]relation, error) {
	var list struct {
		Relations []relation `xml:"Relationship"`
	}
	dir, name := path.Split(part)
	err := w.decode(dir+"_rels/"+name+".rels", &list)
	for i, r := range list.Relations {
		target, absolute := strings.CutPrefix(r.Target, "/")
		if !absolute {
			target = path.Join(dir, target)
		}
		list.Relations[i] = relation{r.ID, path.Base(r.Type), target}
	}
	return list.Relations, err
}

func (w *workbook) readStyles(part string) error {
	var styles struct {
		Formats []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	err := w.decode(part, &styles)
	custom := map[int]numberFormat{}
	for _, f := range styles.Formats {
		custom[f.ID] = parseFormat(f.Code)
	}
	for _, style := range styles.Cells {
		format, isCustom := custom[style.Format]
		if !isCustom {
			format = builtInFormat(style.Format)
		}
		w.styles = append(w.styles, format)
	}
	return err
}

func (w *workbook) readShared(part string) error {
	s, err := w.scan(part)
	for err == nil {
		if _, err = s.seek("si"); err == nil {
			var content cellContent
			if content, err = s.content(); err == nil {
				err = w.shared.add(unescape(content.text))
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// part unpacks one. Package zip holds it to the size that it declares, and to its checksum.
func (w *workbook) part(name string, limit uint64) (io.Reader, error) {
	for _, f := range w.archive.File {
		if !strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), name) {
			continue
		}
		if f.UncompressedSize64 > min(limit, max(anyRatio, maxRatio*min(f.CompressedSize64, w.size))) {
			return nil, fmt.Errorf("its part %s unpacks to %d MB, which is out of all proportion", name, f.UncompressedSize64>>20)
		}
		return f.Open()
	}
	return nil, fmt.Errorf("it lacks %s, which an xlsx workbook has", name)
}

func (w *workbook) decode(name string, into any) error {
	part, err := w.part(name, maxIndex)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(part)
	if err == nil {
		err = xml.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("its part %s is damaged (%s)", name, err.Error())
	}
	return nil
}

// unescape undoes the _x000D_ by which a workbook holds the characters that XML cannot.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x000D_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

var escapes = regexp.MustCompile(`(_x[[:xdigit:]]{4}_)+`)
