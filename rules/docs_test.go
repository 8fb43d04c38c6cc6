package rules

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

var update = flag.Bool("update", false, "write docs/signatures.md")

func signaturePage(catalogue *Catalogue) string {
	placeholder := regexp.MustCompile(`\{(\w+)(?:\|[^{}]*)?\}`)
	show := func(template string) string {
		return strings.ReplaceAll(placeholder.ReplaceAllString(template, "<$1>"), "<", `\<`)
	}
	var page strings.Builder
	page.WriteString("# Signatures\n\n`go test ./rules -update` writes this page from the catalogue. `rdmawatch rules show ID` prints a rule\n" +
		"with its patterns, conditions and examples.\n\n| Signature | Default severity | Fault |\n|---|---|---|\n")
	for _, rule := range catalogue.All() {
		fmt.Fprintf(&page, "| [%s](#%s) | %s | %s |\n", rule.ID, strings.ReplaceAll(rule.ID, ".", ""), rule.Severity, rule.Title)
	}
	for _, rule := range catalogue.All() {
		fmt.Fprintf(&page, "\n## %s\n\n%s. %s\n\n", rule.ID, rule.Title, rule.Explanation)
		for i, step := range rule.NextSteps {
			fmt.Fprintf(&page, "%d. %s\n", i+1, show(step))
		}
		var notes []string
		for _, cause := range rule.Causes {
			notes = append(notes, fmt.Sprintf("Cause `%s`: %s.", cause.Code, show(cause.Summary)))
		}
		for _, condition := range rule.Conditions {
			if condition.Hold > 0 {
				notes = append(notes, fmt.Sprintf("Condition `%s` is held for %s.", condition.Name, condition.Hold))
			}
		}
		if len(rule.Thresholds) > 0 {
			notes = append(notes, "Thresholds: `"+strings.Trim(strings.TrimPrefix(fmt.Sprint(rule.Thresholds), "map"), "[]")+"`.")
		}
		if len(rule.Explains) > 0 {
			notes = append(notes, "Explains: "+strings.Join(rule.Explains, ", ")+".")
		}
		if len(notes) > 0 {
			page.WriteString("\n- " + strings.Join(notes, "\n- ") + "\n")
		}
	}
	return page.String()
}

func TestSignaturePageIsUpToDate(t *testing.T) {
	const path = "../docs/signatures.md"
	catalogue, err := New(nil)
	testkit.Must(t, err)
	if *update {
		testkit.Write(t, path, signaturePage(catalogue))
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != signaturePage(catalogue) {
		t.Errorf("%s is out of date; run go test ./rules -update", path)
	}
}
