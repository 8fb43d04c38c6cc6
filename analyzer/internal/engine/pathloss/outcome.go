package pathloss

import (
	"math"
	"slices"
	"time"
)

// A fault is taken to have begun at one of a few times, and to lose one of a few shares of the round trips that
// cross it. Each such guess is weighed by how much likelier it makes what the probes saw.
var (
	onsets = [...]time.Duration{
		4 * time.Second, 8 * time.Second, 13 * time.Second, 20 * time.Second, 30 * time.Second,
		45 * time.Second, 70 * time.Second, 110 * time.Second, 180 * time.Second, memory,
	}
	lossRates = [...]float64{0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.45, maxRate}
)

const (
	maxRate    = 0.98
	guessCount = len(onsets) * len(lossRates)
	// The paths over one fault do not lose alike: some cross it both ways, and no guess is exact.
	// Their rates are taken to follow a gamma distribution of this shape, which spreads by about half.
	likeness = 3
	// maxCounted losses of one path say all that more would, and keep its chances within the range of a float.
	maxCounted = 24
	// A path is dead with the chance that it loses so many packets in a row.
	deadlyLosses = 4
)

// guess is an onset and a loss rate.
type guess int

func (g guess) lossRate() float64    { return lossRates[int(g)%len(lossRates)] }
func (g guess) period() int          { return int(g) / len(lossRates) }
func (g guess) onset() time.Duration { return onsets[g.period()] }

// perGuess holds a number for each guess.
type perGuess [guessCount]float64

// periodOf returns which of the periods between the onsets an age lies in. The latest is the first.
func periodOf(age time.Duration) int {
	period, _ := slices.BinarySearch(onsets[:], age)
	return min(period, len(onsets)-1)
}

// rates holds the share of a path's round trips that is lost in each period.
type rates [len(onsets)]float64

func steadyRates(rate float64) (steady rates) {
	for period := range steady {
		steady[period] = rate
	}
	return steady
}

// with returns the rates under one more fault. That may have begun at any time in its first period.
func (r rates) with(g guess) rates {
	for period := range g.period() + 1 {
		rate := g.lossRate()
		if period > 0 && period == g.period() {
			rate /= 2
		}
		r[period] = min(r[period]+rate, maxRate)
	}
	return r
}

// outcome is what a path's round trips came to in each period.
type outcome struct {
	sent [len(onsets)]float64
	lost [len(onsets)]int
	// Neither is set for a path that has only been tested on demand.
	isDead, isAlive bool
}

func (o *outcome) lostCount() (lost int) {
	for _, count := range o.lost {
		lost += count
	}
	return lost
}

// thinned returns an outcome with the same rates and at most about maxCounted losses.
func (o outcome) thinned() outcome {
	if kept := maxCounted / float64(o.lostCount()); kept < 1 {
		for period := range onsets {
			o.sent[period] *= kept
			o.lost[period] = int(math.Round(kept * float64(o.lost[period])))
		}
	}
	return o
}

// chance returns that of the outcome under some rates, but for a factor that is the same under all.
func (o *outcome) chance(r *rates) float64 {
	dies := power(r[0], deadlyLosses)
	if o.isDead {
		return dies
	}
	chance := 1.0
	if o.isAlive {
		chance -= dies
	}
	expected, lost := 0.0, 0
	for period, rate := range r {
		chance *= power(rate, o.lost[period])
		expected += rate * o.sent[period]
		lost += o.lost[period]
	}
	return chance / power(1+expected/likeness, likeness+lost)
}

// power is math.Pow for small whole exponents, and many times as quick.
func power(base float64, exponent int) float64 {
	result := 1.0
	for ; exponent > 0; exponent /= 2 {
		if exponent%2 == 1 {
			result *= base
		}
		base *= base
	}
	return result
}
