package bus

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/text/quickjson"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/model/probe"
)

// Heartbeat says that an agent is alive, and what it has been told so far.
type Heartbeat struct {
	Node    string `json:"node"`
	Epoch   string `json:"epoch"`
	Backlog uint64 `json:"backlog,omitempty"`
	// Stuck says why the spool takes no events, which no event could tell.
	Stuck string `json:"stuck,omitempty"`
	// LeavesHungServer is set by agents that ping their server. Those of the first release stay with one for six minutes.
	LeavesHungServer bool `json:"pings,omitempty"`
	// Generation and the digests are those of the last AgentConfig.
	Generation    string      `json:"generation,omitempty"`
	RulesDigest   string      `json:"rules,omitempty"`
	LearnedDigest string      `json:"learned,omitempty"`
	PlanDigest    string      `json:"plan,omitempty"`
	Probes        probe.Offer `json:"probes,omitzero"`
}

// AgentConfig is the analyzer's answer to a heartbeat that is out of date. Parts that the agent has are left out.
// Other heartbeats get none, since each write to a client costs NATS 32 KiB of stack.
type AgentConfig struct {
	// Generation changes when the analyzer may have lost what agents told it.
	Generation string      `json:"generation"`
	Rules      *RuleSet    `json:"rules,omitempty"`
	Learned    *Learned    `json:"learned,omitempty"`
	Probes     *probe.Plan `json:"probes,omitempty"`
}

// RuleSet is the analyzer's rules: the patterns for the agent, and the site's files for check.
type RuleSet struct {
	Digest   string           `json:"digest"`
	Patterns model.Patterns   `json:"patterns"`
	Site     []model.RuleFile `json:"site,omitempty"`
}

// NewRuleSet returns the rules with their digest. An agent whose own is the same needs to be sent none.
func NewRuleSet(patterns model.Patterns, site []model.RuleFile) *RuleSet {
	set := &RuleSet{Patterns: patterns, Site: site}
	set.Digest = Digest(set, &bytes.Buffer{})
	return set
}

// Digest stands for a part of an AgentConfig in heartbeats. It overwrites a buffer, which may serve again.
func Digest[T RuleSet | Learned | probe.Plan](part *T, buffer *bytes.Buffer) string {
	buffer.Reset()
	_ = quickjson.Write(buffer, part) // these are plain structs
	sum := sha256.Sum256(buffer.Bytes())
	return hex.EncodeToString(sum[:12])
}

// Learned is what the analyzer expects of one node.
type Learned struct {
	Digest    string             `json:"digest"`
	Expected  model.Expectation  `json:"expected,omitzero"`
	Baselines []model.Baseline   `json:"baselines,omitempty"`
	Accepted  []model.Acceptance `json:"accepted,omitempty"`
	// SharedFault is set while the node suffers from a cause that many nodes share.
	SharedFault bool `json:"shared_fault,omitempty"`
	// Faults lists the node's open critical incidents.
	Faults []model.Fault `json:"faults,omitempty"`
	// Repairs lists those that an operator has resolved.
	Repairs []model.Repair `json:"repairs,omitempty"`
	// PassedAt is when the node passed verify, unless it has failed since.
	PassedAt time.Time `json:"passed_at,omitzero"`
	// Renewed changes each RenewalInterval while there is any fault. The agent then saves all this
	// again, so the age of its file tells check whether the faults are still current.
	Renewed time.Time `json:"renewed,omitzero"`
}

// RenewalInterval is how often the analyzer repeats a node's faults to its agent.
const RenewalInterval = time.Minute
