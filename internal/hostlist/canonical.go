package hostlist

import (
	"net/netip"
	"strings"
)

// Canonical gives each address one spelling: an IP address or GID as Go prints
// it, and a host name short and in lower case.
func Canonical(name string) string {
	name, _, _ = strings.Cut(name, "@")
	if strings.ContainsAny(name, ".:") {
		if ip, err := netip.ParseAddr(name); err == nil {
			return ip.WithZone("").Unmap().String()
		}
	}
	short, _, _ := strings.Cut(name, ".")
	return strings.ToLower(short)
}
