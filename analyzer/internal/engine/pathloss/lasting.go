package pathloss

import (
	"slices"
	"time"
)

// moment is how long packets are lost when a cable is pulled or routes are written. That is no lasting fault.
const moment = 4 * time.Second

// dropMoments removes the losses of the moments in which many paths over some candidate have lost a packet.
func dropMoments(candidates []*candidate) {
	const least, maxMoments = 4, 3
	for _, c := range candidates {
		for range maxMoments {
			troubled := slices.DeleteFunc(slices.Clone(c.samples), func(s *sample) bool { return !s.hasTrouble() })
			ended, found := findMoment(troubled, least)
			if !found {
				break
			}
			for _, s := range troubled {
				s.losses = slices.DeleteFunc(s.losses, func(age time.Duration) bool { return age >= ended && age < ended+moment })
			}
		}
	}
}

// findMoment looks for one in which most of some paths have lost a packet, and hardly any at other times. It returns how long ago that ended.
func findMoment(samples []*sample, least int) (ended time.Duration, found bool) {
	// Beside its loss in the moment, a path may have so many, from other such moments.
	const maxOthers = 2
	var ages []time.Duration
	for _, s := range samples {
		if !s.isDead && s.lostCount() == len(s.losses) && len(s.losses) <= 1+maxOthers {
			ages = append(ages, s.losses...)
		}
	}
	slices.Sort(ages)
	var busiest []time.Duration
	for first, age := range ages {
		if end, _ := slices.BinarySearch(ages, age+moment); end-first > len(busiest) {
			busiest = ages[first:end]
		}
	}
	if len(busiest) < least || 2*len(busiest) <= len(samples) {
		return 0, false
	}
	// Steady loss goes on around its busiest moment.
	first, _ := slices.BinarySearch(ages, busiest[0]-moment)
	end, _ := slices.BinarySearch(ages, busiest[0]+2*moment)
	around := end - first - len(busiest)
	return busiest[0], 2*around < len(busiest)
}

// lasts reports whether the fault is still there: its paths are dead, or its next losses are not long overdue.
func (l *location) lasts() bool {
	const overdue = 8
	latest := memory
	var probesPerSecond float64
	for _, s := range l.explained {
		if s.isDead {
			return true
		}
		latest = min(latest, s.lastLoss())
		probesPerSecond += s.probesPerSecond / float64(len(l.explained))
	}
	lossesPerSecond := l.guess.lossRate() * l.share * float64(l.crossing) * probesPerSecond
	return len(l.explained) > 0 && (latest-2*reportInterval).Seconds()*lossesPerSecond < overdue
}
