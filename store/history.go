package store

import (
	"fmt"
	"math"
	"net/url"

	"github.com/rdmawatch/rdmawatch/model"
)

const (
	eventPrefix = "event/"
	jobPrefix   = "job/"
)

func eventOrder(number uint64) string { return fmt.Sprintf("%016x", math.MaxUint64-number) }
func eventKey(number uint64) string   { return eventPrefix + eventOrder(number) }

// Events visits the last week's events, newest first, while visit wants more.
// Unless before is 0, it starts below that number.
func (s *Store) Events(before uint64, visit func(model.NodeEvent) (more bool)) error {
	after := ""
	if before > 0 {
		after = eventOrder(before)
	}
	return eachValue(s, eventPrefix, after, visit)
}

func jobKey(run model.JobRun) string {
	return fmt.Sprintf("%s%s/%s/%016x", jobPrefix, url.PathEscape(run.Job), run.Node, run.Start.UnixMilli())
}

// JobRuns returns where and when agents saw a job in the last 30 days.
func (s *Store) JobRuns(job string) (runs []model.JobRun, err error) {
	err = eachValue(s, jobPrefix+url.PathEscape(job)+"/", "", func(run model.JobRun) bool {
		runs = append(runs, run)
		return true
	})
	return runs, err
}
