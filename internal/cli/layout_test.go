package cli

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// The linter sees only direct imports. This follows them through internal packages too.
func TestImportsPointTowardsTheModel(t *testing.T) {
	const module = "github.com/rdmawatch/rdmawatch/"
	for name, allowed := range map[string][]string{
		"model": nil, "rdma": {"model"}, "rules": {"model"}, "store": {"model"},
		"agent": {"model", "rdma", "rules"}, "analyzer": {"model", "rdma", "rules", "store"},
	} {
		output, err := exec.Command("go", "list", "-deps", module+name+"/...").Output()
		testkit.Must(t, err)
		for path := range strings.FieldsSeq(string(output)) {
			within, ours := strings.CutPrefix(path, module)
			top, _, _ := strings.Cut(within, "/")
			if mechanics := top == "internal" && name != "model"; ours && top != name && !mechanics && !slices.Contains(allowed, top) {
				t.Errorf("%s depends on %s", name, within)
			}
		}
	}
}
