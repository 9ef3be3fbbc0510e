package kube

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// atOnce is how many pods are spoken to at a time. Each takes a kubectl.
const atOnce = 16

// Cluster is where and how shards run. An empty setting is kubectl's own.
type Cluster struct {
	Kubeconfig, Context, Namespace string
	Image                          string
	// CPU and Memory, where not zero, are each pod's request and limit.
	CPU    float64
	Memory int64
	// File is the scenario's.
	File string
}

// Refusal is an error from before anything was made.
type Refusal struct{ error }

type job struct {
	Cluster
	kubectl kubectl
	name    string
	plan    *scenario.Plan
	bundle  *bundle
	say     *progress.Printer

	created       time.Time
	firstDeletion string
}

func (c Cluster) job(plan *scenario.Plan) (*job, error) {
	j := &job{Cluster: c, plan: plan, name: "perfcage-" + strings.ToLower(rand.Text()[:10])}
	for flag, value := range map[string]string{"kubeconfig": c.Kubeconfig, "context": c.Context, "namespace": c.Namespace} {
		if value != "" {
			j.kubectl = append(j.kubectl, "--"+flag+"="+value)
		}
	}
	var err error
	j.bundle, err = newBundle(c.File, plan)
	return j, err
}

// Print writes the manifests that Run would create.
func (c Cluster) Print(w io.Writer, plan *scenario.Plan) error {
	j, err := c.job(plan)
	if err != nil {
		return err
	}
	return j.print(w)
}

// Run sends all the plan's shards, leaves their runs in dir, and removes what it made.
func (c Cluster) Run(ctx context.Context, plan *scenario.Plan, dir string, say *progress.Printer) (err error) {
	j, err := c.job(plan)
	if err == nil {
		err = j.kubectl.checkPermissions(ctx, len(j.bundle.variables) > 0)
	}
	if err != nil {
		return Refusal{err}
	}
	j.say, j.created = say, time.Now()
	// An interrupt must not come between making the Job and knowing of it.
	uid, err := j.kubectl.ask(context.WithoutCancel(ctx), j.manifest(), "create", "--filename=-", "--output=jsonpath={.metadata.uid}")
	if err != nil {
		return Refusal{err}
	}
	say.Line("job %s", j.name)
	defer j.remove(context.WithoutCancel(ctx))
	if len(j.bundle.variables) > 0 {
		if _, err := j.kubectl.ask(context.WithoutCancel(ctx), j.secret(string(uid), j.bundle.variables), "create", "--filename=-"); err != nil {
			return Refusal{err}
		}
	}
	pods, err := j.awaitPods(ctx)
	if err != nil {
		return err
	}
	watched, stop := context.WithCancelCause(ctx)
	var watching errgroup.Group
	watching.Go(func() error {
		stop(j.watch(watched, pods))
		return nil
	})
	err = j.drive(watched, pods, dir)
	if err != nil { // the cluster's reason is better than kubectl's, and may take a moment to show
		clock.Sleep(watched, 5*time.Second)
		err = cmp.Or(context.Cause(watched), err)
	}
	stop(nil)
	return errors.Join(err, watching.Wait())
}

func (j *job) awaitPods(ctx context.Context) ([]pod, error) {
	for shown := -1; ; {
		pods, err := j.checkPods(ctx, nil)
		if err != nil {
			return nil, err
		}
		running := len(slices.DeleteFunc(slices.Clone(pods), func(p pod) bool { return !p.running() }))
		if running != shown {
			shown = running
			j.say.Status("%d of %d pods are running", running, j.plan.Load.Shards)
		}
		switch {
		case running == j.plan.Load.Shards:
			return pods, nil
		case time.Since(j.created) > startLimit:
			return nil, j.stuck(ctx, pods)
		case !clock.Sleep(ctx, j.interval()):
			return nil, ctx.Err()
		}
	}
}

// interval keeps the listing of many pods from weighing on the API server.
func (j *job) interval() time.Duration { return time.Second * time.Duration(1+j.plan.Load.Shards/100) }

// watch shows the first shard's progress, until a pod is in trouble. The load does not need the API server, so that may fail meanwhile.
func (j *job) watch(ctx context.Context, pods []pod) error {
	const lineEvery = 5 // as often as a shard writes one
	for shown, looks := "", 0; clock.Sleep(ctx, j.interval()); looks++ {
		if _, err := j.checkPods(ctx, pods); err != nil && !errors.As(err, &unanswered{}) {
			return err
		}
		if looks%lineEvery != 0 {
			continue
		}
		line, err := j.kubectl.ask(ctx, nil, "logs", "--tail=1", pods[0].Metadata.Name)
		if now := strings.TrimSpace(string(line)); err == nil && now != shown {
			shown = now
			j.say.Status("shard 1/%d: %s", len(pods), now)
		}
	}
	return nil
}

func (j *job) each(ctx context.Context, pods []pod, do func(ctx context.Context, i int) error) error {
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(atOnce)
	for i, p := range pods {
		all.Go(func() error {
			if err := do(ctx, i); err != nil {
				return j.podError(p, "failed: "+err.Error())
			}
			return nil
		})
	}
	return all.Wait()
}

func (j *job) exec(ctx context.Context, p pod, in io.Reader, out io.Writer, args ...string) error {
	words := []string{"exec", fmt.Sprint("--stdin=", in != nil), "--container=shard", p.Metadata.Name, "--", "perfcage", "pod"}
	return j.kubectl.stream(ctx, in, out, append(words, args...)...)
}

// drive gives the pods their files, starts them together once all are ready, and fetches their runs.
func (j *job) drive(ctx context.Context, pods []pod, dir string) error {
	j.say.Status("sending the scenario to %d pods", len(pods))
	offsets := make([]time.Duration, len(pods)) // of each pod's clock from ours
	err := j.each(ctx, pods, func(ctx context.Context, i int) error {
		var answer bytes.Buffer
		files, fill := io.Pipe()
		defer func() { _ = files.Close() }()
		go func() { fill.CloseWithError(zipped(fill, j.bundle.write)) }()
		if err := j.exec(ctx, pods[i], files, &answer, "take"); err != nil {
			return err
		}
		now, notReady := time.Parse(time.RFC3339Nano, answer.String())
		if notReady != nil {
			return j.whyNotReady(ctx, pods[i], dir)
		}
		offsets[i] = time.Until(now)
		return nil
	})
	if err != nil {
		return err
	}
	// One round of calls that do nothing shows how long it takes to tell every pod.
	began := time.Now()
	if err := j.each(ctx, pods, func(ctx context.Context, i int) error { return j.exec(ctx, pods[i], nil, nil, "ping") }); err != nil {
		return err
	}
	start := time.Now().Add(2*time.Since(began) + time.Second)
	at := start.Add(slices.Max(offsets)).UTC().Format(time.RFC3339Nano)
	if err := j.each(ctx, pods, func(ctx context.Context, i int) error { return j.exec(ctx, pods[i], nil, nil, "start", at) }); err != nil {
		return err
	}
	// A call into a pod takes its CPU, so none is made while the load is sure to be running.
	if l := j.plan.Load; l.Count == 0 {
		clock.Sleep(ctx, time.Until(start.Add(l.Warmup+l.Duration+time.Second)))
	}
	return j.each(ctx, pods, func(ctx context.Context, i int) error { return j.fetch(ctx, pods[i], dir) })
}

// fetch waits for a pod's run. A connection that is idle for a whole run may be dropped, so it asks again.
func (j *job) fetch(ctx context.Context, p pod, dir string) (err error) {
	dir = filepath.Join(dir, fmt.Sprint(p.shard()))
	for quickFailures := 0; quickFailures < 3; quickFailures++ {
		began := time.Now()
		results, fill := io.Pipe()
		go func() { fill.CloseWithError(j.exec(ctx, p, nil, fill, "give")) }()
		err = unzip(results, dir)
		_ = results.Close()
		if err == nil {
			return nil
		}
		_ = os.RemoveAll(dir)
		if time.Since(began) > patience {
			quickFailures = -1
		}
		if !clock.Sleep(ctx, time.Second) {
			break
		}
	}
	return err
}

func (j *job) whyNotReady(ctx context.Context, p pod, dir string) error {
	if err := j.fetch(ctx, p, dir); err != nil {
		return err
	}
	dir = filepath.Join(dir, fmt.Sprint(p.shard()))
	run, err := artifacts.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(errors.New(strings.Join(run.Problems, "; ")), os.RemoveAll(dir))
}

// remove deletes the Job, and waits until its pods have gone, since only then has the load stopped.
func (j *job) remove(ctx context.Context) {
	j.say.Status("removing job %s", j.name)
	if _, err := j.kubectl.ask(ctx, nil, "delete", "job", j.name, "--ignore-not-found", "--wait=false", "--cascade=background"); err != nil {
		j.say.Line("warning: job %s could not be removed, and is left to its deadline: %v", j.name, err)
		return
	}
	if len(j.bundle.variables) > 0 { // where this is not allowed, it goes with its owner
		_, _ = j.kubectl.ask(ctx, nil, "delete", "secret", j.name, "--ignore-not-found", "--wait=false")
	}
	for began := time.Now(); time.Since(began) < patience; clock.Sleep(ctx, j.interval()/2) {
		if pods, err := j.pods(ctx); len(pods) == 0 && err == nil {
			return
		}
	}
	j.say.Line("warning: the pods of job %s are still being removed", j.name)
}
