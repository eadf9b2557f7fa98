package roster

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"
)

// A roster needs only the text of cells. A spreadsheet library would add
// milliseconds to the start of every command.

const (
	maxPartBytes = 128 << 20 // of XML
	maxRows      = 1 << 20   // as in Excel
)

var errWorkbook = errors.New(`the file is a damaged workbook or not an .xlsx; save it as .xlsx or as "CSV UTF-8"`)

type workbook struct {
	archive  *zip.Reader
	strings  []string // that cells refer to
	formats  []string // the number format of each style
	from1904 bool     // its dates count from that year
}

// workbookText gives the visible sheet that lists employees, as CSV with the same row numbers.
func workbookText(content []byte) (string, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return "", errWorkbook
	}
	var size float64 // a sum that cannot overflow
	for _, part := range archive.File {
		size += float64(part.UncompressedSize64)
	}
	if size > maxPartBytes {
		return "", errTooLarge
	}
	w := &workbook{archive: archive}
	sheets, err := w.open()
	if err != nil {
		return "", errWorkbook
	}
	found := ""
	for _, sheet := range sheets {
		text, err := w.sheetText(sheet)
		if err != nil {
			return "", err
		}
		if _, err := findHeader(text); errors.Is(err, errNoHeader) {
			continue
		} else if found != "" {
			return "", errors.New("two sheets have an employee id column; hide or delete the one that is not the roster")
		}
		found = text
	}
	return found, nil
}

// each calls visit for the elements of a part, which may be missing.
func (w *workbook) each(part string, visit func(*xml.Decoder, *xml.StartElement) error) error {
	i := slices.IndexFunc(w.archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, part) })
	if i < 0 {
		return nil
	}
	content, err := w.archive.File[i].Open()
	if err != nil {
		return err
	}
	defer content.Close()
	for decoder := xml.NewDecoder(content); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if start, ok := token.(xml.StartElement); ok {
			err = visit(decoder, &start)
		}
		if err != nil {
			return err
		}
	}
}

func attribute(element *xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// richText is a string, whole or in runs of different fonts.
type richText struct {
	Whole string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

func (t richText) String() string { return t.Whole + strings.Join(t.Runs, "") }

// open reads what all sheets share, and gives the parts of the visible ones.
func (w *workbook) open() (sheets []string, err error) {
	// Formats 14 to 17 and 22 are built in, and show dates.
	codes := map[string]string{"14": "y", "15": "y", "16": "y", "17": "y", "22": "y"}
	parts, inCellStyles := map[string]string{}, false
	visit := func(decoder *xml.Decoder, e *xml.StartElement) error {
		switch e.Name.Local {
		case "Relationship":
			target := attribute(e, "Target")
			if !path.IsAbs(target) {
				target = path.Join("/xl", target)
			}
			parts[attribute(e, "Id")] = target[1:]
		case "sheet":
			if part := parts[attribute(e, "id")]; cmp.Or(attribute(e, "state"), "visible") == "visible" && !slices.Contains(sheets, part) {
				sheets = append(sheets, part)
			}
		case "workbookPr":
			w.from1904, _ = strconv.ParseBool(cmp.Or(attribute(e, "date1904"), "false"))
		case "si":
			var text richText
			err := decoder.DecodeElement(&text, e)
			w.strings = append(w.strings, text.String())
			return err
		case "dxfs": // conditional formats, which reuse the ids
			return decoder.Skip()
		case "numFmt":
			codes[attribute(e, "numFmtId")] = attribute(e, "formatCode")
		case "cellXfs", "cellStyleXfs":
			inCellStyles = e.Name.Local == "cellXfs"
		case "xf":
			if inCellStyles {
				w.formats = append(w.formats, codes[attribute(e, "numFmtId")])
			}
		}
		return nil
	}
	for _, part := range []string{"xl/_rels/workbook.xml.rels", "xl/workbook.xml", "xl/sharedStrings.xml", "xl/styles.xml"} {
		if err := w.each(part, visit); err != nil {
			return nil, err
		}
	}
	if len(sheets) == 0 {
		return nil, errWorkbook
	}
	return sheets, nil
}

type cell struct {
	Place  string   `xml:"r,attr"`
	Type   string   `xml:"t,attr"`
	Style  uint     `xml:"s,attr"`
	Value  string   `xml:"v"`
	Inline richText `xml:"is"`
}

// column counts from 0. A cell without a place follows the one before it.
func (c *cell) column(previous int) int {
	column := 0
	for _, letter := range strings.TrimRight(c.Place[:min(len(c.Place), 3)], "0123456789") {
		column = 26*column + int(letter&31)
	}
	return cmp.Or(column, previous+2) - 1
}

func (w *workbook) sheetText(part string) (string, error) {
	var (
		rows                [][]string
		column, width, size int
	)
	err := w.each(part, func(decoder *xml.Decoder, e *xml.StartElement) error {
		if e.Name.Local == "row" {
			number, _ := strconv.Atoi(attribute(e, "r")) // a row without one follows the one before it
			if number = max(number, len(rows)+1); number > maxRows {
				return errWorkbook
			}
			rows, column = append(rows, make([][]string, number-len(rows))...), -1
		}
		if e.Name.Local != "c" || rows == nil {
			return nil
		}
		var c cell
		if err := decoder.DecodeElement(&c, e); err != nil {
			return err
		}
		column = c.column(column)
		text, err := w.shown(&c)
		if row := &rows[len(rows)-1]; text != "" && column >= len(*row) {
			if size += column - len(*row) + len(text); size > maxBytes/8 {
				return errTooLarge
			}
			*row = append(append(*row, make([]string, column-len(*row))...), strings.Join(strings.FieldsFunc(text, isLineEnd), " "))
			width = max(width, len(*row))
		}
		return err
	})
	if err != nil && !errors.Is(err, errTooLarge) {
		err = errWorkbook // the parser's own message could quote a cell
	}
	var text strings.Builder
	out := csv.NewWriter(&text)
	for i := 0; err == nil && i < len(rows); i++ {
		if rows[i] != nil { // as wide as the widest, since a note beside the table is no stray separator
			rows[i] = append(rows[i], make([]string, width-len(rows[i]))...)
		}
		if err = out.Write(rows[i]); text.Len() > maxBytes {
			err = errTooLarge
		}
		rows[i] = nil
	}
	out.Flush()
	return text.String(), err
}

func isLineEnd(c rune) bool { return c == '\n' || c == '\r' }

// zeroPadded is a number format such as 00000 or "E-"0000, by which 417 is shown as an id.
var zeroPadded = regexp.MustCompile(`^((?:"[^"]*"|\\.|-)*)(0{1,30})(;.*)?$`)

// dateFormat has a year outside quotes and brackets.
var dateFormat = regexp.MustCompile(`(?i)^(?:"[^"]*"|\[[^\]]*\]|\\.|[^"\[\\])*y`)

// shown gives a cell's text as the spreadsheet shows it, as far as that matters for an id or a date.
func (w *workbook) shown(c *cell) (string, error) {
	switch c.Type {
	case "s":
		i, err := strconv.Atoi(c.Value)
		if err != nil || i < 0 || i >= len(w.strings) {
			return "", errWorkbook
		}
		return w.strings[i], nil
	case "inlineStr":
		return c.Inline.String(), nil
	case "e": // such as #REF!
		return "", nil
	case "", "n":
		number, err := strconv.ParseFloat(c.Value, 64)
		if err != nil {
			break
		}
		// Beyond 15 digits a spreadsheet has lost some, and this form is refused as an id.
		if number >= 1e15 {
			return strconv.FormatFloat(number, 'E', 5, 64), nil
		}
		if c.Style < uint(len(w.formats)) {
			if number >= 1 && dateFormat.MatchString(w.formats[c.Style]) {
				return serialDate(int(number), w.from1904).Format(time.DateOnly), nil
			}
			if format := zeroPadded.FindStringSubmatch(w.formats[c.Style]); format != nil {
				return fmt.Sprintf("%s%0*.0f", strings.NewReplacer(`"`, "", `\`, "").Replace(format[1]), len(format[2]), number), nil
			}
		}
		return strconv.FormatFloat(number, 'f', -1, 64), nil
	}
	return c.Value, nil
}
