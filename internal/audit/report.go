package audit

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

// Verdict says how sure a finding is.
type Verdict string

// The verdicts.
const (
	// Leaked: its owner is proved gone.
	Leaked Verdict = "leaked"
	// Suspect: it is idle, and nothing is proved.
	Suspect Verdict = "suspect"
	// Kept: it looks idle and is not.
	Kept Verdict = "kept"
)

// Verdicts lists them, the gravest first.
var Verdicts = []Verdict{Leaked, Suspect, Kept}

// Problem is what made the audit look at a resource.
type Problem string

// The problems.
const (
	UnattachedAddress Problem = "unattached-address"
	SecondAddress     Problem = "second-address"
	IdlePort          Problem = "idle-port"
	NoAddress         Problem = "no-address"
	IdleTrunk         Problem = "idle-trunk"
	DeadRoute         Problem = "dead-route"
	EmptyBalancer     Problem = "empty-balancer"
	FailedBalancer    Problem = "failed-balancer"
	OrphanedBalancer  Problem = "orphaned-balancer"
	UnusedGroup       Problem = "unused-group"
	UnattachedVolume  Problem = "unattached-volume"
	EmptyNetwork      Problem = "empty-network"
	IdleRouter        Problem = "idle-router"
	SharedMark        Problem = "shared-mark"
	StaleClaim        Problem = "stale-claim"
	RetainedDisk      Problem = "retained-disk"
)

// Finding is one resource that looks left behind.
type Finding struct {
	ID    string     `json:"id"`
	Kind  cloud.Type `json:"kind"`
	Name  string     `json:"name,omitempty"`
	Maker Maker      `json:"maker"`
	// Cluster is the cluster or stack, and Object the thing in it, that the mark names.
	Cluster     string    `json:"cluster,omitempty"`
	Object      string    `json:"object,omitempty"`
	Problem     Problem   `json:"problem"`
	Verdict     Verdict   `json:"verdict"`
	Evidence    []string  `json:"evidence"`
	Changed     time.Time `json:"changed,omitzero"`
	MonthlyCost float64   `json:"monthlyCost,omitempty"`
}

// Report is the result of an audit.
type Report struct {
	Summary
	// Findings are in order of maker, verdict, kind, name and ID.
	Findings []*Finding
}

// Summary is all of a report but its findings.
type Summary struct {
	Time   time.Time       `json:"time"`
	Counts map[Verdict]int `json:"counts"`
	// Hidden counts the findings that are younger than the minimum age.
	Hidden int     `json:"hidden"`
	Quotas []Quota `json:"quotas"`
	Cost   Cost    `json:"cost"`
	// Gaps are the owners that could not be read. While there is one, nothing is deleted.
	Gaps  []string `json:"gaps"`
	Notes []string `json:"notes"`
}

// Quota tells how much of one kind the project has, and how much of that is leaked or suspect.
type Quota struct {
	Kind cloud.Type `json:"kind"`
	Used int        `json:"used"`
	Idle int        `json:"idle"`
	// Limit is nil when there is none, or the cloud does not tell.
	Limit *int `json:"limit,omitempty"`
}

// Cost is what the leaked and suspect addresses are billed in a month.
type Cost struct {
	Addresses int     `json:"addresses"`
	Price     float64 `json:"price"`
	Monthly   float64 `json:"monthly"`
}

func compareFindings(a, b *Finding) int {
	return cmp.Or(
		cmp.Compare(slices.Index(makers, a.Maker), slices.Index(makers, b.Maker)),
		cmp.Compare(slices.Index(Verdicts, a.Verdict), slices.Index(Verdicts, b.Verdict)),
		cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID),
	)
}

func (p *project) isYoung(item *inventory.Item) bool {
	return item != nil && p.MinAge > 0 && p.began.Sub(item.Changed) < p.MinAge
}

// report judges every item.
func (p *project) report() *Report {
	report := &Report{Summary: Summary{
		Time: p.began.UTC().Truncate(time.Second), Counts: map[Verdict]int{Leaked: 0, Suspect: 0, Kept: 0}, Quotas: []Quota{},
		Cost: Cost{Price: p.AddressPrice}, Gaps: append([]string{}, p.gaps...), Notes: append([]string{}, p.Notes...),
	}}
	used, idle := map[cloud.Type]int{}, map[cloud.Type]int{}
	for _, item := range slices.Concat(p.Items, p.automaticAddresses()) {
		counts := item.State != cloud.Gone && p.byID[item.ID] != nil && !item.Foreign
		if counts {
			used[item.Type]++
		}
		j := p.judge(item)
		if j == nil {
			continue
		}
		if p.isYoung(item) || p.isYoung(p.parentOf(item)) {
			report.Hidden++
			continue
		}
		if p.MinAge > 0 && item.Changed.IsZero() && j.verdict == Suspect {
			j.evidence = append(j.evidence, "the cloud does not tell its age")
		}
		made := originOf(item)
		if j.problem == StaleClaim {
			made = origin{maker: Berth, cluster: p.staleClaims(item)[0].Stack}
		}
		finding := &Finding{
			ID: item.ID, Kind: item.Type, Name: item.Name, Maker: made.maker, Cluster: made.cluster, Object: made.object,
			Problem: j.problem, Verdict: j.verdict, Evidence: j.evidence, Changed: item.Changed.UTC(),
		}
		report.Findings = append(report.Findings, finding)
		report.Counts[j.verdict]++
		if j.verdict != Kept && counts {
			idle[item.Type]++
		}
		if j.verdict != Kept && item.Billed {
			finding.MonthlyCost = p.AddressPrice
			report.Cost.Addresses++
		}
	}
	slices.SortFunc(report.Findings, compareFindings)
	report.Cost.Monthly = math.Round(float64(report.Cost.Addresses)*p.AddressPrice*100) / 100
	for _, kind := range removalOrder {
		quota := Quota{Kind: kind, Used: used[kind], Idle: idle[kind]}
		if limit, known := p.Limits[kind]; known {
			quota.Limit = &limit
		}
		if quota.Used > 0 && kind != cloud.TypeRoute {
			report.Quotas = append(report.Quotas, quota)
		}
	}
	return report
}
