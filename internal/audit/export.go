package audit

import (
	"bufio"
	_ "embed"
	"encoding/csv"
	"html/template"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// printable replaces what could steer a terminal, or turn the text around it backwards.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// formula matches where a spreadsheet would start one. In many locales a semicolon ends a cell.
var formula = regexp.MustCompile(`(^|;)([\s\p{Z}"]*[-=+@＝＋－＠])`)

// WriteCSV writes a row for each finding.
func (r *Report) WriteCSV(w io.Writer) error {
	table := csv.NewWriter(w)
	// A failed write is reported again by Error.
	_ = table.Write([]string{"id", "kind", "name", "maker", "cluster", "object", "problem", "verdict", "evidence", "changed", "monthlyCost"})
	for _, f := range r.Findings {
		changed := ""
		if !f.Changed.IsZero() {
			changed = f.Changed.Format(time.RFC3339)
		}
		row := []string{
			f.ID, string(f.Kind), f.Name, string(f.Maker), f.Cluster, f.Object, string(f.Problem), string(f.Verdict),
			strings.Join(f.Evidence, "; "), changed, strconv.FormatFloat(f.MonthlyCost, 'f', -1, 64),
		}
		for i, cell := range row {
			row[i] = formula.ReplaceAllString(printable(cell), "$1'$2")
		}
		_ = table.Write(row)
	}
	table.Flush()
	return table.Error()
}

//go:embed page.html
var pageText string

// WriteHTML writes one page that needs no other file. Place names the cloud.
func (r *Report) WriteHTML(w io.Writer, place string) error {
	page, err := template.New("page").Funcs(template.FuncMap{"text": printable}).Parse(pageText)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	if err := page.Execute(buffered, map[string]any{"Report": r, "Place": place, "Verdicts": Verdicts}); err != nil {
		return err
	}
	return buffered.Flush()
}
