package audit_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/berth/berth/internal/audit"
)

func reportOf(text string) *audit.Report {
	return &audit.Report{
		Summary:  audit.Summary{Gaps: []string{text}, Notes: []string{text}},
		Findings: []*audit.Finding{{ID: text, Name: text, Cluster: text, Object: text, Evidence: []string{text}, Maker: audit.Unknown}},
	}
}

func TestNoCellIsAFormula(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "a;=1": "a;'=1",
		"\t=1": "\uFFFD=1", "a\n=1": "a\uFFFD=1", "\x1b[2J": "\uFFFD[2J", `a-b, "c"`: `a-b, "c"`,
	} {
		var out strings.Builder
		if err := reportOf(name).WriteCSV(&out); err != nil {
			t.Fatal(err)
		}
		row := must(csv.NewReader(strings.NewReader(out.String())).ReadAll())[1]
		for _, column := range []int{0, 2, 4, 5, 8} {
			if row[column] != want {
				t.Errorf("%q is %q in column %d, want %q", name, row[column], column, want)
			}
		}
	}
}

func TestNamesStayTextOnThePage(t *testing.T) {
	const name = "</title><img src=x>\x1b\u202e"
	var out strings.Builder
	if err := reportOf(name).WriteHTML(&out, name); err != nil {
		t.Fatal(err)
	}
	page := out.String()
	if shown := strings.Count(page, "&lt;img src=x&gt;"); shown != 9 || strings.Contains(page, "<img") || strings.ContainsAny(page, "\x1b\u202e") {
		t.Errorf("the name is text in %d of 9 places:\n%s", shown, page)
	}
}
