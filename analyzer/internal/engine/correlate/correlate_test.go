package correlate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/pathloss"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/stagetest"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/topology"
)

func ruleThatExplains(id, symptom string) string {
	return fmt.Sprintf("id: site.%s\ntitle: X\nexplains: [site.%s]\npatterns: [{name: x, match: xxxxx}]\n", id, symptom)
}

func newStage(t *testing.T, siteRules ...string) (*stagetest.Base, *Stage) {
	b := stagetest.New(t, siteRules...)
	fabric := topology.New(b.DB, b.Inventory)
	losses := pathloss.New(pathloss.Inputs{DB: b.DB, Settings: b.Settings, Inventory: b.Inventory, Topology: fabric, Incidents: b.Incidents})
	return b, New(b.DB, b.Settings, b.Inventory, fabric, losses, b.Incidents)
}

func TestChainHasOneRootInWhateverOrderItArrives(t *testing.T) {
	for _, order := range []string{"abc", "acb", "bac", "bca", "cab", "cba"} {
		b, _ := newStage(t, ruleThatExplains("a", "b"), ruleThatExplains("b", "c"), ruleThatExplains("c", "c"))
		keys := map[rune]entity.Key{}
		for _, id := range order {
			keys[id] = b.Raise(b.Finding("site."+string(id), "n1"))
			b.Wait(2 * time.Second)
		}
		root := b.Incidents.Get(keys['a'])
		for _, id := range "bc" {
			if got := b.Incidents.Get(keys[id]).Incident.CausedBy; got != root.ID || root.Incident.CausedBy != "" {
				t.Errorf("%s: %c is caused by %q", order, id, got)
			}
		}
	}
}

func TestRulesThatExplainEachOtherCloseNoCircle(t *testing.T) {
	b, s := newStage(t, ruleThatExplains("a", "b"), ruleThatExplains("b", "a"))
	first, second := b.Raise(b.Finding("site.a", "n1")), b.Raise(b.Finding("site.b", "n1"))
	if b.Wait(time.Minute); s.rootOf(first) != s.rootOf(second) {
		t.Error("they have different roots")
	}
}

// spy is a correlator that only notes what it is shown.
type spy struct{ shown *[]entity.Key }

func (spy) name() string                           { return "spy" }
func (s spy) review(_ *pass, changed []entity.Key) { *s.shown = append(*s.shown, changed...) }

func TestCorrelatorSeesOnlyWhatHasChanged(t *testing.T) {
	b, s := newStage(t, ruleThatExplains("a", "a"))
	for i := range 100 {
		b.Raise(b.Finding("site.a", fmt.Sprint("n", i)))
	}
	b.Wait(time.Minute)
	var shown []entity.Key
	s.correlators = append(s.correlators, spy{&shown})
	b.Raise(b.Finding("site.a", "n1")) // a mere repeat of a root
	news := b.Raise(b.Finding("site.a", "other"))
	if b.Wait(time.Minute); !slices.Equal(shown, []entity.Key{news}) {
		t.Errorf("it is shown %q", shown)
	}
}

func TestWhoStandsOut(t *testing.T) {
	for errs, want := range map[string]string{
		"ax bx": "x", "ax bx xa xb": "x", "xa xb": "x", "ax bx cx ab": "x", "ax bx cx ay by cy": "xy", "ax bx cy dy": "xy",
		"ax bx ca da ea fb gb hb": "x",
		"ax":                      "", "ax xa": "", "ab bc": "", "ab bc ca": "", "ax bx ay by": "", "ax bx cd ef": "", "ax bx cx de fg hi jk": "", "ab ba bc cb cd dc da ad": "",
	} {
		var cluster []*failure
		joints := map[rune]*joint{}
		for pair := range strings.FieldsSeq(errs) {
			f := &failure{reporter: pair[:1], peer: pair[1:]}
			for _, node := range pair {
				joints[node] = cmp.Or(joints[node], &joint{node: string(node)})
				f.join(joints[node])
			}
			cluster = append(cluster, f)
		}
		if got := strings.Join(singleOut(cluster), ""); got != want {
			t.Errorf("%s: got %q, want %q", errs, got, want)
		}
	}
}
