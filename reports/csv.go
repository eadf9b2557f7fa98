package reports

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"crumbs/model/redact"
)

// writeCSV lays the JSON out as a figure a row, so the two cannot differ.
func writeCSV(w io.Writer, r *Report) error {
	var figures bytes.Buffer
	if err := writeJSON(&figures, r); err != nil {
		return err
	}
	sheet := sheet{source: json.NewDecoder(&figures), rows: [][]string{{"section", "item", "figure", "value"}}}
	sheet.source.UseNumber()
	if err := sheet.add("", "", ""); err != nil {
		return err
	}
	return csv.NewWriter(w).WriteAll(sheet.rows)
}

type sheet struct {
	source *json.Decoder
	rows   [][]string
}

// add turns the next JSON value into rows. Item numbers the elements of a list.
func (s *sheet) add(section, item, name string) error {
	token, err := s.source.Token()
	if err != nil || token == nil {
		return err
	}
	opening, nested := token.(json.Delim)
	if !nested {
		s.rows = append(s.rows, []string{section, item, name, cell(name, fmt.Sprint(token))})
		return nil
	}
	section = strings.Trim(section+"."+name, ".")
	for n := 1; s.source.More(); n++ {
		var key json.Token = ""
		if opening == '[' {
			item = strconv.Itoa(n)
		} else if key, err = s.source.Token(); err != nil {
			return err
		}
		if err := s.add(section, item, fmt.Sprint(key)); err != nil {
			return err
		}
	}
	_, err = s.source.Token()
	return err
}

// cell keeps a spreadsheet from taking a value for a formula, or a hash for a
// number to be rounded.
func cell(name, value string) string {
	if name == "database" || name == "hash" {
		return "hex:" + value
	}
	return redact.Cell(value)
}
