package display

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// notation is the syntax of one graph language. Nodes are numbered, so only labels hold foreign text.
type notation struct {
	start, node, edge, end string
	escape                 func(string) string
}

var (
	dot = notation{
		start:  "digraph berth {\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\"];\n",
		node:   "  n%d [label=\"%s\\n%s\", fillcolor=\"%s\"];\n",
		edge:   "  n%d -> n%d;\n",
		end:    "}\n",
		escape: strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace,
	}
	mermaid = notation{
		start: "flowchart LR\n",
		node:  "  n%[1]d[\"%[2]s<br>%[3]s\"]\n  style n%[1]d fill:%[4]s,color:#000\n",
		edge:  "  n%d --> n%d\n",
		escape: func(text string) string {
			return mermaidSpecial.ReplaceAllStringFunc(text, func(special string) string { return fmt.Sprintf("#%d;", []rune(special)[0]) })
		},
	}
	mermaidSpecial = regexp.MustCompile(`[^\pL\pN /.-]`)
)

var fills = map[string]string{
	string(engine.Create): "#d4f4d4", string(engine.Update): "#fdf3c4", string(engine.Replace): "#f0d9f7",
	string(engine.Delete): "#fbd5d5", string(engine.Blocked): "#f59f9f", "unchanged": "#ffffff",
}

// Dot draws the plan for Graphviz. An arrow leads from a resource to one that needs it.
func Dot(w io.Writer, plan *engine.Plan) error { return dot.draw(w, plan) }

// Mermaid draws what Dot does, as a flowchart.
func Mermaid(w io.Writer, plan *engine.Plan) error { return mermaid.draw(w, plan) }

func (n notation) draw(w io.Writer, plan *engine.Plan) error {
	var text strings.Builder
	text.WriteString(n.start)
	nodes := map[cloud.Key]int{}
	for i, step := range plan.Steps {
		state := string(step.Action)
		switch {
		case step.Outcome == engine.Blocked || step.Outcome == engine.Waiting:
			state = string(step.Outcome)
		case step.Action == engine.None:
			state = "unchanged"
		}
		// A resource that goes may share its key with the one that is wanted.
		if _, taken := nodes[step.Key]; !taken || step.Action != engine.Delete {
			nodes[step.Key] = i
		}
		fmt.Fprintf(&text, n.node, i, n.escape(clean(step.Subject())), state, cmp.Or(fills[state], "#dcecf7"))
	}
	for i, step := range plan.Steps {
		for _, key := range step.Needs {
			if needed, drawn := nodes[key]; drawn {
				fmt.Fprintf(&text, n.edge, needed, i)
			}
		}
	}
	_, err := io.WriteString(w, text.String()+n.end)
	return err
}
