//go:build linux

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// The nodes are folders, so the tasks for the package and the service are only parsed.
func TestAnsibleGivesEachNodeItsOwnCredential(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("Ansible takes some time")
	}
	dir, h := t.TempDir(), head{t, t.TempDir()}
	h.run("certs", "create")
	h.run("enroll", "n[1-2],head", "--out", dir+"/credentials")
	nats, _ := h.start("analyzer")
	for _, node := range []string{"n1", "n2", "stranger", "head"} {
		testkit.Write(t, dir+"/"+node+"/etc/rdmawatch/config.yaml", "# as packaged\n")
	}
	testkit.Write(t, dir+"/head/var/lib/rdmawatch/analyzer/lock", "")
	inventory := testkit.Write(t, dir+"/hosts.yml", `
compute:
  hosts: {n1.example.org: , n2: , stranger: , head: }
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_remote_tmp: `+dir+`/tmp
    rdmawatch_root: "`+dir+`/{{ inventory_hostname_short }}"
    rdmawatch_settings: {spool_mib: 7}
`)
	playbook, err := filepath.Abs("ansible/agents.yml")
	testkit.Must(t, err)
	play := exec.Command(testkit.Need(t, "ansible-playbook"), "-i", inventory, playbook, "-e", "rdmawatch_nats=tls://"+nats, "--skip-tags", "package,service", "--diff")
	play.Dir = dir
	play.Env = append(os.Environ(), "PWD="+dir, "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+dir+"/.ansible", "ANSIBLE_PIPELINING=true")
	said, _ := play.CombinedOutput() // two hosts are meant to fail
	if text := string(said); strings.Count(text, "failed=1") != 2 || strings.Count(text, "failed=0") != 2 || strings.Contains(text, "NKEY SEED") ||
		!strings.Contains(text, "Run rdmawatch enroll stranger") || read(t, dir+"/head/etc/rdmawatch/config.yaml") != "# as packaged\n" {
		t.Fatalf("Ansible said:\n%s", said)
	}
	for _, node := range []string{"n1", "n2"} {
		etc := dir + "/" + node + "/etc/rdmawatch"
		settings := read(t, etc+"/config.yaml")
		if info, err := os.Stat(etc + "/node.creds"); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(settings, "spool_mib: 7") {
			t.Errorf("%s has %v, %v and:\n%s", node, info, err, settings)
		}
		testkit.Write(t, etc+"/config.yaml", strings.ReplaceAll(settings, "/etc/rdmawatch", etc))
		testkit.Launch(t, onNarrowNode(t, "rdmawatch", "agent", "--config", etc+"/config.yaml"))
	}
	h.await("link.width-degraded", "n1")
	h.await("link.width-degraded", "n2")
}
