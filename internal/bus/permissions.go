package bus

import (
	"fmt"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// analyzerInbox lies outside the agents' inboxes, all of which a shared credential may read.
func (s subjects) analyzerInbox() string { return "_INBOX_rw_analyzer." + string(s) }

// permissions returns what a credential may do. None may respond to whatever it receives
// (allow_responses): a node could send itself a request, and respond on the operators' subject.
func (s subjects) permissions(who Identity) *server.Permissions {
	allow := func(publish, subscribe []string) *server.Permissions {
		return &server.Permissions{Publish: &server.SubjectPermission{Allow: publish}, Subscribe: &server.SubjectPermission{Allow: subscribe}}
	}
	if who.Role == RoleAnalyzer {
		all, bucket := "rw."+string(s)+".>", s.stream()+"_lease"
		publish := []string{all, "$KV." + bucket + ".>", "$JS.API.INFO"}
		for _, stream := range []string{s.stream(), "KV_" + bucket} {
			for _, pattern := range []string{
				"API.STREAM.*.%s", "API.STREAM.MSG.*.%s", "API.DIRECT.GET.%s", "API.DIRECT.GET.%s.>",
				"API.CONSUMER.*.%s", "API.CONSUMER.*.%s.>", "API.CONSUMER.MSG.NEXT.%s.*", "FC.%s.>", "FC.*.*.%s.>",
			} {
				publish = append(publish, "$JS."+fmt.Sprintf(pattern, stream))
			}
		}
		return allow(publish, []string{all, s.analyzerInbox() + ".>"})
	}
	node := who.Name
	if who.Role == RoleShared {
		node = everyNode
	}
	self := encodeNode(node)
	return allow(
		[]string{s.events(node), s.heartbeat(node), s.peers("*", self)},
		[]string{s.inbox(node) + ".>", s.peers(self, ">")},
	)
}

// UsersBlock returns the lines of nats-server's configuration that give credentials their permissions.
func UsersBlock(cluster string, identities []Identity) []string {
	list := func(subjects *server.SubjectPermission) string {
		return `["` + strings.Join(subjects.Allow, `", "`) + `"]`
	}
	lines := []string{"users: ["}
	for _, who := range identities {
		rights := subjects(cluster).permissions(who)
		lines = append(lines, fmt.Sprintf("  # %s %s", who.Role, who.Name),
			fmt.Sprintf("  {nkey: %q, permissions: {publish: %s, subscribe: %s}}", who.Key, list(rights.Publish), list(rights.Subscribe)))
	}
	return append(lines, "]")
}
