package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Place names a port, device or node as "n003 mlx5_0/1", leaving out what is unknown.
func Place(node, device string, port int) string {
	switch {
	case port > 0 && device != "":
		device = fmt.Sprintf("%s/%d", device, port)
	case port > 0:
		device = fmt.Sprintf("port %d", port)
	}
	return strings.TrimSpace(node + " " + device)
}

// Place names where the incident is.
func (i Incident) Place() string { return Place(i.Node, i.Device, i.Port) }

// Describe sums a reading up in one line.
func (p Port) Describe() string {
	var parts []string
	add := func(known bool, format string, args ...any) {
		if known {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(p.State != "", "state %s", p.State)
	add(p.Phys != "", "physical state %s", p.Phys)
	add(p.Layer != "", "%s", p.Layer)
	if p.Up() {
		add(p.Rate > 0, "%g Gb/s", p.Rate)
		add(p.Layer == InfiniBand && p.Active != Link{}, "%s", p.Active)
	}
	add(p.LID > 0, "LID %d", p.LID)
	add(p.Up() && p.Layer == InfiniBand && p.SMLID > 0, "SM LID %d", p.SMLID)
	add(p.Supported != Link{}, "supports %s", p.Supported)
	add(p.Enabled != Link{}, "enabled %s", p.Enabled)
	add(p.Configured != "", "firmware set to %s", p.Configured)
	add(p.Chip != "", "%s", p.Chip)
	for _, netdev := range p.Netdevs {
		add(netdev.NoCarrier, "%s has no carrier", netdev.Name)
	}
	return strings.TrimPrefix(Place("", p.Device, p.Number)+": "+strings.Join(parts, ", "), ": ")
}

// Gbps returns a PCIe link's usable bandwidth, after line coding.
func (p PCIe) Gbps() float64 {
	coding := 128.0 / 130
	if p.Speed < 8 {
		coding = 0.8
	}
	return p.Speed * float64(p.Width) * coding
}

// MatchesSignature reports whether a pattern covers a signature. A pattern is an
// id, a family such as "link.*", or empty for all.
func MatchesSignature(pattern, id string) bool {
	family, isFamily := strings.CutSuffix(pattern, "*")
	return pattern == "" || pattern == id || isFamily && strings.HasPrefix(id, family)
}

// ValidNodeName reports whether a name is 1 to 253 letters, digits, dots, dashes and underscores.
func ValidNodeName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return name != "" && len(name) <= 253 && name[0] != '-' && strings.Trim(name, allowed) == ""
}

// ParseDuration is time.ParseDuration that also takes whole days, such as "7d".
func ParseDuration(text string) (time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	return time.ParseDuration(text)
}
