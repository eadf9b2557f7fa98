package reports

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// textWidth leaves room for a mail program to quote the report in 80 columns.
const textWidth = 78

type textPage struct{ bytes.Buffer }

func writeText(w io.Writer, r *Report) error {
	d := compose(r)
	var p textPage
	fmt.Fprintf(&p, "%s: location data retention, %s\n\n", strings.ToUpper(d.Headline), d.Period)
	p.wrap("", d.Meaning+" "+d.Coverage+" All dates and times are UTC. A day is one employee's trail for one date.")
	if d.Organization != "" {
		fmt.Fprintf(&p, "\nOrganization: \"%s\"\n", d.Organization)
	}
	if len(d.Findings) > 0 {
		p.heading("Findings")
	}
	for _, f := range d.Findings {
		p.WriteByte('\n')
		p.wrap(strings.ToUpper(f.Severity.String())+": ", f.Title)
		p.wrap("  ", f.Detail)
		p.wrap("  To do: ", f.Action)
	}
	for _, part := range d.Parts {
		p.heading(part.Title + ": " + part.Subtitle)
		for _, s := range part.Sections {
			p.section(s)
		}
	}
	p.heading("Checking this report")
	p.WriteByte('\n')
	p.facts(d.Identity)
	p.WriteByte('\n')
	p.wrap("  ", d.Checking)
	fmt.Fprintf(&p, "\n  %s\n", anchor(r, "\n  "))
	_, err := p.WriteTo(w)
	return err
}

func (p *textPage) heading(title string) {
	fmt.Fprintf(p, "\n%s\n%s\n", title, strings.Repeat("=", len(title)))
}

func (p *textPage) section(s section) {
	fmt.Fprintf(p, "\n%s\n", s.Title)
	if s.Lead != "" {
		p.wrap("  ", s.Lead)
	}
	p.facts(s.Facts)
	for i, t := range s.Tables {
		if i > 0 || s.Lead != "" || len(s.Facts) > 0 {
			p.WriteByte('\n')
		}
		p.table(t)
	}
}

func (p *textPage) facts(facts []fact) {
	for _, f := range facts {
		label := fmt.Sprintf("  %-30s", f.Label)
		if len(label)+len(f.Value) > textWidth {
			label = "  " + f.Label + "\n    "
		}
		p.WriteString(label + f.Value + "\n")
	}
}

func (p *textPage) table(t table) {
	rows := append([][]string{t.Head}, t.Rows...)
	if t.Figures {
		for i, row := range rows {
			fmt.Fprintf(p, "  %-48s%14s\n", either(i > 0, "  ", "")+row[0], row[1])
		}
		return
	}
	last := len(t.Head) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], len(row[i]))
		}
	}
	for _, row := range rows {
		line := "  "
		for i, width := range widths {
			line += fmt.Sprintf("%-*s", width+2, row[i])
		}
		p.wrap(line, row[last])
	}
	if t.Note != "" {
		p.wrap("  ", t.Note)
	}
}

// wrap writes text after the prefix, and indents further lines as far.
func (p *textPage) wrap(prefix, text string) {
	line := prefix
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
			line += word
		case len(line)+1+len(word) > textWidth:
			p.WriteString(line + "\n")
			line = strings.Repeat(" ", len(prefix)) + word
		default:
			line += " " + word
		}
	}
	p.WriteString(line + "\n")
}
