//go:build linux

package deploy

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

type alertRule struct{ Alert, Expr string }

func alertRules(t *testing.T) []alertRule {
	var file struct{ Groups []struct{ Rules []alertRule } }
	testkit.Must(t, yaml.Unmarshal([]byte(read(t, "prometheus/rdmawatch-rules.yml")), &file))
	return file.Groups[0].Rules
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	testkit.Must(t, json.Unmarshal([]byte(read(t, "grafana/rdmawatch.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	return queries
}

func TestRulesAndQueriesPassPromtool(t *testing.T) {
	t.Parallel()
	run(t, "promtool", "check", "config", "--syntax-only", "prometheus/prometheus.yml")
	run(t, "promtool", "check", "rules", "--lint-fatal", "prometheus/rdmawatch-rules.yml")
	run(t, "promtool", "test", "rules", "prometheus/rdmawatch-rules-test.yml")
	for _, rule := range alertRules(t) {
		if !strings.Contains(read(t, "prometheus/rdmawatch-rules-test.yml"), `"`+rule.Alert+`"`) {
			t.Errorf("no test fires %s", rule.Alert)
		}
	}
	asRules := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range dashboardQueries(t) {
		asRules += fmt.Sprintf("  - {record: query%d, expr: %q}\n", i, query)
	}
	run(t, "promtool", "check", "rules", testkit.Write(t, t.TempDir()+"/dashboard.yml", asRules))
}

func scrapeBusyAnalyzer(t *testing.T) string {
	h := head{t, t.TempDir()}
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	h.run("certs", "create")
	h.run("enroll", "n1", "--out", h.dir)
	nats, api := h.start("analyzer", "--webhook", "json="+receiver.URL)
	testkit.Launch(t, onNarrowNode(t, "rdmawatch", "agent", "--node", "n1", "--nats", nats, "--creds", h.dir+"/n1.creds"))
	h.await("link.width-degraded", "n1")
	request, err := http.NewRequest(http.MethodGet, api+"/metrics", nil)
	testkit.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(read(t, h.dir+"/analyzer/read.token")))
	response, err := h.client("localhost").Do(request)
	testkit.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return string(text)
}

func TestEveryMetricAndLabelInUseIsExported(t *testing.T) {
	t.Parallel()
	exported, queries := scrapeBusyAnalyzer(t), dashboardQueries(t)
	for _, rule := range alertRules(t) {
		queries = append(queries, rule.Expr)
	}
	selector, matcher := regexp.MustCompile(`\b((?:rdmawatch|process|go)_\w+)(\{[^}]*\})?`), regexp.MustCompile(`(\w+)=~?"([^"]*)"`)
	grouping := regexp.MustCompile(`by \((\w+)\)`)
	fromPrometheus := func(label string) bool { return label == "cluster" || label == "job" || label == "instance" }
	wanted := map[string]string{}
	for _, query := range queries {
		for i, series := range selector.FindAllStringSubmatch(query, -1) {
			wanted[series[1]+`[ {]`] = query
			for _, label := range matcher.FindAllStringSubmatch(series[2], -1) {
				for value := range strings.SplitSeq(label[2], "|") {
					if !fromPrometheus(label[1]) {
						wanted[series[1]+`\{.*`+label[1]+`="`+value+`"`] = query
					}
				}
			}
			if by := grouping.FindStringSubmatch(query); by != nil && i == 0 && !fromPrometheus(by[1]) {
				wanted[series[1]+`\{.*`+by[1]+`=`] = query
			}
		}
	}
	if len(wanted) < 25 {
		t.Errorf("found only %v", wanted)
	}
	for line, query := range wanted {
		if !regexp.MustCompile(`(?m)^` + line).MatchString(exported) {
			t.Errorf("nothing exported matches %s, as this needs: %s", line, query)
		}
	}
}
