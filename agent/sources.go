package agent

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rdmawatch/rdmawatch/agent/internal/prober"
	"github.com/rdmawatch/rdmawatch/agent/internal/source"
	"github.com/rdmawatch/rdmawatch/agent/internal/winsource"
	"github.com/rdmawatch/rdmawatch/model"
)

// portSource reads the node's ports: from sysfs or, on Windows, with the vendor's tools.
type portSource interface {
	Latest() []model.Port
	Risen() []model.Counters
	Resend()
}

// chooseSources sets up the sources that others ask while the agent runs.
func (a *Agent) chooseSources() {
	options := &a.options
	if options.windows == nil {
		options.windows = winsource.Local()
	}
	if options.windows != nil {
		options.Kmsg, options.Journal, options.Slurm, options.ProbeCommand = Off, Off, false, nil
		a.ports = &winsource.Ports{System: options.windows, Node: options.Node, Interval: options.PortInterval, AskFirmware: options.VendorTools}
	} else {
		a.ports = &source.Ports{
			Sysfs: options.Sysfs, Proc: source.Proc(options.Proc), StateInterval: options.PortInterval, CounterInterval: options.CounterInterval,
			Jitter: rand.N(time.Minute), Tools: &source.Tools{OnChange: func(answers map[string]source.Answers) { a.note(a.cache.saveAnswers(answers)) }},
		}
	}
	if !options.FabricSweep {
		return
	}
	if len(options.FabricPorts) == 0 {
		options.FabricPorts = []string{""}
	}
	for _, place := range options.FabricPorts {
		a.fabrics = append(a.fabrics, &source.Fabric{Place: place, Interval: options.FabricInterval})
	}
}

func (a *Agent) targets() (targets []source.Target) {
	for i, glob := range slices.Concat(a.options.TrustedLogs, a.options.Logs) {
		if absolute, err := filepath.Abs(glob); err == nil {
			glob = absolute
		}
		targets = append(targets, source.Target{Path: glob, Trusted: i < len(a.options.TrustedLogs)})
	}
	return targets
}

func (a *Agent) hello() model.Event {
	hello := &model.Agent{Version: a.options.Version, Hostname: a.hostname, Sources: []string{source.PortsName, source.CountersName}}
	if a.options.windows != nil {
		hello.Sources = winsource.Names()
	}
	if a.options.Kmsg != Off {
		hello.Sources = append(hello.Sources, source.KmsgName)
	}
	if a.options.Journal != Off {
		hello.Sources = append(hello.Sources, source.JournalName)
	}
	for _, fabric := range a.fabrics {
		hello.Sources = append(hello.Sources, fabric.Name())
	}
	if a.prober != nil {
		hello.Sources = append(hello.Sources, prober.Name)
	}
	for _, target := range a.targets() {
		hello.Sources = append(hello.Sources, target.SourceName())
	}
	return model.Event{Time: time.Now(), Agent: hello}
}

func (a *Agent) watch(ctx context.Context, briefed <-chan struct{}) {
	var group sync.WaitGroup
	defer group.Wait()
	options, proc := a.options, source.Proc(a.options.Proc)
	jobs := &source.Jobs{Interval: options.JobInterval}
	sink := waitingSink{a.sink, briefed}
	switch ports := a.ports.(type) {
	case *source.Ports:
		ports.Jobs = jobs.Running
		group.Go(func() { ports.Run(ctx, a.sink) })
		if options.VendorTools {
			group.Go(func() { ports.Tools.Run(ctx, a.sink, ports.Latest) })
		}
	case *winsource.Ports:
		group.Go(func() { winsource.Run(ctx, sink, ports) })
	}
	for _, fabric := range a.fabrics {
		group.Go(func() { fabric.Run(ctx, a.sink) })
	}

	journal := source.Journal{Directory: options.Journal, WantsKernel: func() bool {
		return options.Kmsg != Off && a.sink.settledState(ctx, source.KmsgName) != model.SourceOK
	}}
	if options.Journal != Off {
		group.Go(func() { journal.Run(ctx, sink) })
	}
	if kmsg := (source.Kmsg{Path: options.Kmsg, Proc: proc}); options.Kmsg != Off {
		if options.Journal != Off && options.Kmsg == "/dev/kmsg" {
			kmsg.Covered = journal.HasKernel
		}
		group.Go(func() { kmsg.Run(ctx, sink) })
	}
	if options.Slurm {
		if jobs.Refresh(ctx, a.sink); jobs.Installed() {
			group.Go(func() { jobs.Run(ctx, a.sink) })
		}
	}
	if configured := a.targets(); len(configured) > 0 || options.Slurm && jobs.Installed() {
		logs := &source.Files{Proc: proc, Started: options.Started, Targets: func() []source.Target { return append(jobs.Targets(), configured...) }}
		logs.IsOwnKernelLine = func(host string) bool {
			return a.isSelf(host) && options.Kmsg != Off && a.sink.settledState(ctx, source.KmsgName) != model.SourceFailed
		}
		group.Go(func() { logs.Run(ctx, sink) })
	}
}

func (a *Agent) isSelf(host string) bool {
	short := func(name string) string {
		name, _, _ = strings.Cut(strings.ToLower(name), ".")
		return name
	}
	return short(host) == short(a.options.Node) || short(host) == short(a.hostname)
}
