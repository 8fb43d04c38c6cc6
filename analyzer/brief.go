package analyzer

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/rdmawatch/rdmawatch/internal/bus"
)

// brief answers a heartbeat. A standby only listens, so that it knows the fleet when it takes over.
func (s *Service) brief(heartbeat bus.Heartbeat) *bus.Briefing {
	s.presence.seeHeartbeat(heartbeat, s.options.SilentAfter)
	s.offers.set(heartbeat.Node, heartbeat.Probes)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.holdsLease() {
		return nil
	}
	briefing := &bus.Briefing{Generation: s.engine.Generation(heartbeat.Node)}
	if !s.caughtUp || s.settingsChanged() {
		return briefing
	}
	if plan := s.planFor(heartbeat.Node); plan.Digest != heartbeat.PlanDigest {
		briefing.Probes = plan
	}
	if catalogue := s.engine.Catalogue(); s.ruledBy != catalogue {
		s.ruledBy, s.ruleSet = catalogue, &bus.RuleSet{Patterns: catalogue.Patterns(), Site: catalogue.SiteFiles()}
		s.ruleSet.Digest = digest(s.ruleSet)
	}
	if heartbeat.RulesDigest != s.ruleSet.Digest {
		briefing.Rules = s.ruleSet
	}
	history := s.engine.History(heartbeat.Node)
	learned := bus.Learned{
		Expected: s.engine.Expectation(heartbeat.Node), Baselines: history.Baselines, Accepted: history.Accepted, SharedFault: history.SharedFault,
	}
	if learned.Digest = digest(learned); learned.Digest != heartbeat.LearnedDigest {
		briefing.Learned = &learned
	}
	return briefing
}

func digest[T any](value T) string {
	data, _ := json.Marshal(value) // these are plain structs
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
