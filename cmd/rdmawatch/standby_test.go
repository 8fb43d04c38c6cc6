package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
)

// takeoverLimit is the promise in docs/operations.md.
const takeoverLimit = 15 * time.Second

func (c *cluster) status() model.Status {
	c.t.Helper()
	return decode[model.Status](c.t, c.ask("status", "--json"))
}

// standby returns a second analyzer's view of a cluster: the same settings and tokens, and a data directory of its own.
func (c *cluster) standby() *cluster {
	other := &cluster{c.t, c.t.TempDir(), c.config}
	token, err := os.ReadFile(c.data() + "/analyzer/admin.token")
	testkit.Must(c.t, err)
	testkit.Write(c.t, other.data()+"/analyzer/admin.token", string(token))
	return other
}

// startNATSCluster runs three nats-server processes from deploy/nats, and returns them with their URLs.
func (c *cluster) startNATSCluster() (servers []*testkit.Process, urls string) {
	shipped, err := os.ReadFile("../../deploy/nats/nats.conf")
	testkit.Must(c.t, err)
	site, err := os.ReadFile("../../deploy/nats/site.conf")
	testkit.Must(c.t, err)
	users, routes := c.ask("credentials", "nats-users"), []string{testkit.FreeAddress(c.t), testkit.FreeAddress(c.t), testkit.FreeAddress(c.t)}
	for i, route := range routes {
		name, address := fmt.Sprint("nats", i+1), testkit.FreeAddress(c.t)
		dir := c.dir + "/" + name
		c.ask("certs", "issue", name, "127.0.0.1", "--out", dir+"/tls")
		testkit.Write(c.t, dir+"/rdmawatch-users.conf", users)
		testkit.Write(c.t, dir+"/site.conf", strings.NewReplacer(
			`"nats1"`, `"`+name+`"`, "0.0.0.0:4222", address, "0.0.0.0:6222", route, "/var/lib/nats", dir, "/etc/nats", dir,
			"nats1:6222", routes[0], "nats2:6222", routes[1], "nats3:6222", routes[2],
		).Replace(string(site)))
		servers = append(servers, testkit.Launch(c.t, exec.Command(testkit.NATSServer(c.t), "-c", testkit.Write(c.t, dir+"/nats.conf", string(shipped)))))
		urls += ",tls://" + address
	}
	return servers, urls[1:]
}

// streamLeader goes by the servers' own logs.
func streamLeader(servers []*testkit.Process) (leader *testkit.Process) {
	latest := ""
	for _, server := range servers {
		for line := range strings.Lines(server.Output.String()) {
			if _, stamped, _ := strings.Cut(line, "] "); strings.Contains(line, "new stream leader for 'default > RW_default'") && stamped > latest {
				leader, latest = server, stamped
			}
		}
	}
	return leader
}

func TestStandbyTakesOverWhenTheStreamsLeaderAndThenTheAnalyzerDie(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector is too slow for the lease's times")
	}
	t.Parallel()
	c, hook := newCluster(t, ""), newWebhook(t)
	lines := newNumbered(c, 3)
	c.ask("certs", "create")
	c.ask("enroll", "--analyzer", "head", "--out", c.dir+"/creds")
	c.ask("enroll", "n[0-2]", "--out", c.dir+"/creds")
	servers, urls := c.startNATSCluster()
	flags := []string{"--nats", urls, "--creds", c.dir + "/creds/head.creds", "--webhook", "json=" + hook.URL}
	first := c.startAnalyzer(flags...)
	first.Await("is the active one")
	for _, n := range lines.nodes {
		n.startAgent("--nats", urls, "--creds", c.dir+"/creds/"+n.Name+".creds")
	}
	c.awaitPorts(3)
	stop := lines.keepWriting(5 * time.Millisecond)
	acknowledged := []string{hook.awaitAlerts(t, 1)[0].Incident.ID}
	c.ask("incidents", "ack", acknowledged[0])

	other := c.standby()
	c.ask("backup", c.dir+"/seed")
	other.ask("restore", c.dir+"/seed")
	second := other.startAnalyzer(flags...)
	second.Await(`is a standby"`)
	both := []string{"--server", c.endpoint().HTTP + "," + other.endpoint().HTTP}
	acknowledge := func() {
		t.Helper()
		open := decode[model.Report](t, c.ask(append([]string{"incidents", "list", "--json", "--state", "open"}, both...)...)).Incidents
		acknowledged = append(acknowledged, open[0].ID)
		c.ask(append([]string{"incidents", "ack", open[0].ID}, both...)...)
	}
	goesOn := func(what string, killed time.Time) {
		t.Helper()
		testkit.Eventually(t, "alerts after "+what, func() bool {
			return slices.ContainsFunc(hook.alerts(t), func(a model.Alert) bool { return a.Time.After(killed.Add(time.Second)) })
		})
		t.Logf("new alerts came %s after %s", time.Since(killed).Round(100*time.Millisecond), what)
	}

	streamLeader(servers).Kill()
	goesOn("the kill of the stream's leader", time.Now())
	testkit.Eventually(t, "both to be ready", func() bool { return c.status().Ready && other.status().Ready })
	acknowledge()

	// The election may have changed who is active.
	dying, victim, heir := c, first, other
	testkit.Eventually(t, "an active analyzer", func() bool {
		if other.status().Active {
			dying, victim, heir = other, second, c
		}
		return dying.status().Active
	})
	hook.holdNext(t)
	victim.Kill()
	killed, killedAt := time.Now(), len(hook.messages())
	testkit.Eventually(t, "the takeover", func() bool { return heir.status().Active })
	if took := time.Since(killed); took > takeoverLimit {
		t.Errorf("the takeover took %s", took)
	}
	goesOn("the kill of the active analyzer", killed)
	acknowledge()
	stop()
	incidents := lines.countedOnce(heir)
	if repeats := lines.allAlerted(hook, incidents, []int{killedAt}); repeats == 0 {
		t.Error("the alert that was under way at the kill was not sent again")
	}

	sent := len(hook.messages())
	dying.startAnalyzer(flags...).Await(`is a standby"`)
	if diff := cmp.Diff(heir.incidents("--all"), dying.incidents("--all")); diff != "" {
		t.Errorf("the two differ:\n%s", diff)
	}
	if got := dying.incidents("--state", "acknowledged"); len(got) != len(acknowledged) {
		t.Errorf("%d are acknowledged, want %v", len(got), acknowledged)
	}
	if len(hook.messages()) != sent {
		t.Errorf("old alerts were sent again: %v", hook.messages()[sent:])
	}
}

func TestCleanStopHandsOverAndAStandbyWithAnotherPastSaysSo(t *testing.T) {
	t.Parallel()
	c, hook, broker := newCluster(t, ""), newWebhook(t), startNATS(t, -1)
	lines, flags := newNumbered(c, 1), []string{"--nats", broker.ClientURL(), "--webhook", "json=" + hook.URL}
	first := c.startAnalyzer(flags...)
	lines.nodes[0].startAgent(flags[:2]...)
	c.awaitPorts(1)
	// Once this is in, the analyzer has nothing left to read.
	c.ask("silence", "add", "--hosts", "elsewhere", "--for", "1h")
	conn := dialBroker(t, broker.ClientURL())
	_, err := conn.Request("$JS.API.STREAM.PURGE.RW_default", nil, time.Minute)
	testkit.Must(t, err)
	testkit.Must(t, lines.write())
	hook.awaitAlerts(t, 1)

	other := c.standby()
	other.startAnalyzer(flags...).Await("restore it from a backup")
	if status := other.status(); status.Active || !status.Diverged {
		t.Errorf("the standby's status is %+v", status)
	}
	first.Stop()
	testkit.Eventually(t, "the takeover", func() bool { return other.status().Active })
	other.awaitPorts(1) // the agent has sent its state again
	for range linesPerIncident {
		testkit.Must(t, lines.write())
	}
	testkit.Eventually(t, "the next alert", func() bool { return strings.Contains(strings.Join(hook.messages(), ""), "thing1") })
	if got := describeAlerts(hook.alerts(t)); len(got) != 2 {
		t.Errorf("the alerts are %v", got)
	}
}
