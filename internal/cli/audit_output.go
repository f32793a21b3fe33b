package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/audit"
	"github.com/berth/berth/internal/cli/display"
)

func (r *auditRun) write(report *audit.Report) error {
	switch r.format {
	case formatCSV:
		return report.WriteCSV(r.stdout)
	case formatHTML:
		return report.WriteHTML(r.stdout, r.place(r.project))
	case formatText:
		r.writeText(r.outScreen, report)
		return nil
	}
	buffered := bufio.NewWriter(r.stdout)
	if err := encodeReport(buffered, report); err != nil {
		return err
	}
	return buffered.Flush()
}

// encodeReport encodes one finding at a time, since a large project's would take several copies of the whole.
func encodeReport(w io.Writer, report *audit.Report) error {
	if len(report.Findings) == 0 {
		return display.JSON(w, map[string]any{"findings": []any{}, "summary": report.Summary})
	}
	nested := func(before, indent string, value any) error {
		var encoded bytes.Buffer
		err := display.JSON(&encoded, value)
		fmt.Fprint(w, before, strings.ReplaceAll(strings.TrimSpace(encoded.String()), "\n", "\n"+indent))
		return err
	}
	before := "{\n  \"findings\": [\n    "
	for _, finding := range report.Findings {
		if err := nested(before, "    ", finding); err != nil {
			return err
		}
		before = ",\n    "
	}
	err := nested("\n  ],\n  \"summary\": ", "  ", report.Summary)
	fmt.Fprint(w, "\n}\n")
	return err
}

func (r *auditRun) writeText(screen *display.Screen, report *audit.Report) {
	screen.Heading("Audit of %s", r.place(r.project))
	for rest := report.Findings; len(rest) > 0; {
		count := 1
		for count < len(rest) && rest[count].Maker == rest[0].Maker {
			count++
		}
		screen.Say("")
		writeMaker(screen, rest[:count])
		rest = rest[count:]
	}
	if len(report.Quotas) > 0 {
		var rows [][]string
		for _, quota := range report.Quotas {
			limit := ""
			if quota.Limit != nil {
				limit = strconv.Itoa(*quota.Limit)
			}
			rows = append(rows, []string{string(quota.Kind), strconv.Itoa(quota.Used), limit, strconv.Itoa(quota.Idle)})
		}
		screen.Say("")
		screen.Table([]string{"QUOTA", "USED", "LIMIT", "LEAKED OR SUSPECT"}, rows)
	}
	screen.Say("")
	screen.Heading("%d leaked, %d suspect, %d kept.", report.Counts[audit.Leaked], report.Counts[audit.Suspect], report.Counts[audit.Kept])
	if cost := report.Cost; cost.Addresses > 0 {
		source := ""
		if cost.Price == audit.DefaultAddressPrice {
			source = " (AWS's list price in USD; set yours with --address-price)"
		}
		screen.Say("Billed addresses cost %.2f a month: %d at %v each%s.", cost.Monthly, cost.Addresses, cost.Price, source)
	}
	if report.Hidden > 0 {
		screen.Say("Hidden for being younger than %s: %s. --min-age 0 shows them.", short(r.options.MinAge), display.Count(report.Hidden, "finding"))
	}
	for _, note := range report.Notes {
		screen.Say("%s", note)
	}
	for _, gap := range report.Gaps {
		screen.Heading("Incomplete: %s", gap)
	}
}

// writeMaker lays out one maker's findings in columns, each with its evidence below it.
func writeMaker(screen *display.Screen, findings []*audit.Finding) {
	screen.Heading("%s", findings[0].Maker.Title())
	kindWidth := 0
	for _, f := range findings {
		kindWidth = max(kindWidth, len(f.Kind))
	}
	for _, f := range findings {
		owner := ""
		if names := strings.Trim(f.Cluster+": "+f.Object, ": "); names != "" {
			owner = "(" + names + ")"
		}
		screen.Say("  %-7s  %-*s  %s  %s", f.Verdict, kindWidth, f.Kind, f.ID, strings.TrimSpace(f.Name+"  "+owner))
		screen.Say("           %s", strings.Join(f.Evidence, "; "))
	}
}
