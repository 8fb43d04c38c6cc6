package model

import (
	"fmt"
	"strings"
)

// Speed is an InfiniBand lane speed. Faster is greater, and 0 is unknown.
type Speed int

// The lane speeds.
const (
	SDR Speed = iota + 1
	DDR
	QDR
	FDR10
	FDR
	EDR
	HDR
	NDR
	XDR
)

var speeds = [...]struct {
	name string
	gbps float64
}{
	{}, {"SDR", 2.5}, {"DDR", 5}, {"QDR", 10}, {"FDR10", 10}, {"FDR", 14},
	{"EDR", 25}, {"HDR", 50}, {"NDR", 100}, {"XDR", 200},
}

// ParseSpeed returns the speed with this name, in any case, or 0.
func ParseSpeed(name string) Speed {
	for s := SDR; s <= XDR; s++ {
		if strings.EqualFold(name, s.String()) {
			return s
		}
	}
	return 0
}

// String returns the speed's name, or "" when it is unknown.
func (s Speed) String() string {
	if s < 0 || s > XDR {
		return ""
	}
	return speeds[s].name
}

// LaneGbps is the nominal rate of one lane, as sysfs and ibstat count it.
func (s Speed) LaneGbps() float64 {
	if s < 0 || s > XDR {
		return 0
	}
	return speeds[s].gbps
}

// MarshalText writes the speed's name.
func (s Speed) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a speed's name. A generation that this build has not
// heard of is unknown rather than an error, so that newer agents keep working.
func (s *Speed) UnmarshalText(text []byte) error {
	*s = ParseSpeed(string(text))
	return nil
}

// Link is a lane speed and a number of lanes. Either may be 0, for unknown.
type Link struct {
	Speed Speed `json:"speed,omitempty"`
	Width int   `json:"width,omitempty"`
}

// String returns the link as "4X EDR", leaving out what is unknown.
func (l Link) String() string {
	if l.Width == 0 {
		return l.Speed.String()
	}
	return strings.TrimSpace(fmt.Sprintf("%dX %s", l.Width, l.Speed))
}
