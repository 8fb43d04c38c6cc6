// Package jobs keeps what is known of each job: where its ranks run, and the signs of its death. It judges none of that.
package jobs

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// Memory is how long after its last sign a job's death can still be explained, by news that arrives late.
	Memory = 2 * time.Hour
	// outputMemory is how long the places of a job are kept that no scheduler says is running.
	outputMemory = 7 * 24 * time.Hour
	// maxJobs bounds each table.
	maxJobs = 50_000
)

// Stage is the stage. A job is an entity of that kind or, where no scheduler knows it, its output.
type Stage struct {
	db         *state.DB
	placements *state.Table[entity.Key, Placement]
	failures   *state.Table[entity.Key, Failure]
	// Runs knows what the scheduler has said, and Drops which links have dropped lately.
	Runs  *Runs
	Drops *Drops
	// A snapshot is told which files are one job's.
	jobOf     map[entity.Entity]entity.Entity
	outputsOf map[entity.Entity][]entity.Entity
}

// New adds its tables to a DB.
func New(db *state.DB, nodes *inventory.Nodes) *Stage {
	s := &Stage{
		db: db, Runs: newRuns(db, nodes), Drops: newDrops(db, nodes),
		placements: state.NewTable[entity.Key, Placement](db, "placement"),
		failures:   state.NewTable[entity.Key, Failure](db, "failure"),
		jobOf:      map[entity.Entity]entity.Entity{},
		outputsOf:  map[entity.Entity][]entity.Entity{},
	}
	nodes.Records().OnChange(s.forgetEarlierRuns)
	s.failures.ExpireAt(func(f *Failure) time.Time { return f.ForgetAt })
	s.placements.SetTimer(state.Timer[entity.Key, Placement]{Due: func(p *Placement) time.Time { return p.CheckAt }, Fire: s.forgetIfOver})
	return s
}

// Named returns the entity of a scheduler's job.
func Named(id string) entity.Entity { return entity.Entity{Kind: entity.Job, Name: id} }

// AddOutput says that a file is a job's.
func (s *Stage) AddOutput(job, output entity.Entity) {
	s.jobOf[output] = job
	s.outputsOf[job] = append(s.outputsOf[job], output)
}

// Of returns the job that a line's origin belongs to.
func (s *Stage) Of(origin entity.Entity) entity.Entity {
	if job, found := s.jobOf[origin]; found {
		return job
	}
	return origin
}

// Origins returns all under which a job's lines may be known.
func (s *Stage) Origins(job entity.Entity) []entity.Entity {
	if outputs := s.outputsOf[job]; slices.Contains(outputs, job) {
		return outputs
	}
	return append(slices.Clip(s.outputsOf[job]), job)
}

// Failures returns the table of the jobs that have shown signs of failing.
func (s *Stage) Failures() state.View[entity.Key, Failure] { return s.failures }

// Placement returns where a job's ranks run, as far as that is known.
func (s *Stage) Placement(job entity.Entity) Placement {
	placement, _ := s.placements.Get(job.Key())
	return placement
}

func (s *Stage) place(job entity.Entity, change func(*Placement)) {
	if s.placements.Len() >= maxJobs && !s.placements.Has(job.Key()) {
		return
	}
	s.placements.Upsert(job.Key(), func(p *Placement) {
		change(p)
		p.Job = job
		p.CheckAt = s.db.Now().Add(Memory)
		if job.Kind != entity.Job {
			p.CheckAt = s.db.Now().Add(outputMemory)
		}
	})
}

func (s *Stage) forgetIfOver(key entity.Key) {
	placement, _ := s.placements.Get(key)
	if s.Runs.IsRunning(placement.Job) || s.failures.Has(key) {
		s.place(placement.Job, func(*Placement) {})
		return
	}
	s.placements.Delete(key)
}

// AddProcesses takes what a library prints as each rank starts. After a failure, that is a new attempt.
func (s *Stage) AddProcesses(job entity.Entity, processes []model.Process) {
	s.place(job, func(p *Placement) {
		if p.Ended {
			*p = Placement{InPods: p.InPods}
		}
		for _, process := range processes {
			p.addStarted(process)
		}
	})
}

// AddHost notes that a job runs on a node.
func (s *Stage) AddHost(job entity.Entity, host string) {
	if known := s.Placement(job); host != "" && !known.Hosts[host] {
		s.place(job, func(p *Placement) { p.addHost(host) })
	}
}

// AddContext takes the fields of a line that tells of the whole job.
func (s *Stage) AddContext(job entity.Entity, fields map[string]string) {
	known := s.Placement(job)
	rails := known.Rails.with(fields["adapters"])
	finished := known.Finished || fields["finished"] != ""
	if finished == known.Finished && slices.Equal(rails.Devices, known.Rails.Devices) {
		return
	}
	s.place(job, func(p *Placement) {
		p.Rails = rails
		p.Finished = finished
	})
}

// AddSign takes a line that tells of a job's death.
func (s *Stage) AddSign(job entity.Entity, sign Sign) {
	if s.failures.Len() >= maxJobs && !s.failures.Has(job.Key()) {
		return
	}
	if sign.First.Node != "" || sign.First.Fields["local_rank"] != "" {
		s.place(job, func(p *Placement) { p.addReported(&sign) })
	}
	s.failures.Upsert(job.Key(), func(f *Failure) {
		f.Job = job
		f.ForgetAt = s.db.Now().Add(Memory)
		f.add(sign)
	})
}

// EndAttempt notes that a job has died, so that ranks which start later are placed afresh.
func (s *Stage) EndAttempt(job entity.Entity) {
	if known, found := s.placements.Get(job.Key()); found && !known.Ended {
		s.place(job, func(p *Placement) { p.Ended = true })
	}
}
