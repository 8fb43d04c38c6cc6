package cli

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rdmawatch/rdmawatch/internal/api"
	"github.com/rdmawatch/rdmawatch/internal/render"
	"github.com/rdmawatch/rdmawatch/model"
)

const watchInterval = time.Second

func watchIncidentsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "watch", Short: "Print root incidents as they open, change and resolve", Args: cobra.NoArgs,
		Example: "  rdmawatch incidents watch --severity critical",
	}
	f := incidentFilters(command)
	asJSON := command.Flags().Bool("json", false, "print each as JSON, on one line")
	command.RunE = ask(func(ctx context.Context, q query) error {
		values, err := f.query()
		if err != nil {
			return err
		}
		values.Set("roots", "true")
		return untilSignal(func(ctx context.Context, _ *call) error { return q.watch(ctx, values, *asJSON) })(ctx, q.call)
	})
	return command
}

// watch goes on through an analyzer's restart, but fails at once if it never answers.
func (q query) watch(ctx context.Context, values url.Values, asJSON bool) error {
	shown := map[string]model.Incident{}
	for first, reachable := true, true; q.out.Err() == nil; first = false {
		changes, err := q.changes(ctx, values, shown)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil && first:
			return err
		case err != nil && reachable:
			q.notef("The analyzer does not answer; still trying.")
		}
		reachable = err == nil
		for _, i := range changes {
			if asJSON {
				render.JSONLine(q.out, i)
			} else {
				q.out.Linef("%s  %s  %-8s  %-12s  %s  %s: %s", q.out.Time(time.Now()), i.ID, i.Severity, i.State, i.Signature, i.Place(), i.Summary)
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(watchInterval):
		}
	}
	return nil
}

// changes returns the incidents that differ from those shown, and notes them as shown.
func (q query) changes(ctx context.Context, values url.Values, shown map[string]model.Incident) (changes []model.Incident, err error) {
	open, err := q.incidents(ctx, values, 0)
	if err != nil {
		return nil, err
	}
	gone := maps.Clone(shown)
	for _, incident := range slices.Backward(open) {
		if before := shown[incident.ID]; before.State != incident.State || before.Severity != incident.Severity {
			changes, shown[incident.ID] = append(changes, incident), incident
		}
		delete(gone, incident.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		incident, err := api.Get[model.Incident](ctx, q.client, "/incidents/"+id, nil)
		if err != nil {
			return changes, err
		}
		if delete(shown, id); incident.State == model.Resolved { // otherwise it has become a symptom
			changes = append(changes, incident)
		}
	}
	return changes, nil
}
