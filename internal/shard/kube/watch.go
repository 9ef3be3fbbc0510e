package kube

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// grace is how long a pod may be without a node, unless one is being added, or without its Secret.
const grace = 15 * time.Second

// hopeless matches the word that an image or its registry is not there, or not for this node. A kubelet tries again
// after any failure, and may then succeed if it was throttled, or the registry was slow or failing.
var hopeless = regexp.MustCompile(`(?i)not found|(manifest|name) unknown|access denied|unauthorized|no match(ing manifest)? for|` +
	`no such host|connection refused`)

// throttled matches a refusal for now, whatever else it says.
var throttled = regexp.MustCompile(`(?i)too ?many ?requests|rate limit|QPS exceeded`)

// leeway is how long a pod's trouble may last.
type leeway int

const (
	none       leeway = iota
	brief             // for the grace
	untilLimit        // for the startLimit
)

type state struct {
	Reason, Message string
	ExitCode        int
}

// pod is as much of one as tells how it is doing.
type pod struct {
	Metadata struct {
		Name, DeletionTimestamp string
		Annotations             map[string]string
	}
	Status struct {
		Phase, Reason, Message string
		Conditions             []struct{ Type, Status, Reason, Message string }
		ContainerStatuses      []containerStatus
	}
}

type containerStatus struct {
	State struct{ Waiting, Running, Terminated *state }
}

// shard counts from 1.
func (p pod) shard() int {
	index, _ := strconv.Atoi(p.Metadata.Annotations["batch.kubernetes.io/job-completion-index"])
	return index + 1
}

func (p pod) running() bool {
	// A mesh may have added containers, through which the load must pass.
	waits := slices.ContainsFunc(p.Status.ContainerStatuses, func(c containerStatus) bool { return c.State.Running == nil })
	return len(p.Status.ContainerStatuses) > 0 && !waits && p.Metadata.DeletionTimestamp == ""
}

// trouble is the cluster's reason, and how long that has to pass.
func (p pod) trouble() (why string, wait leeway) {
	for _, c := range p.Status.Conditions {
		switch {
		case c.Type == "DisruptionTarget" && c.Status == "True":
			return "was evicted: " + c.Reason + ": " + c.Message, none
		case c.Type == "PodScheduled" && c.Reason == "Unschedulable":
			return "cannot be scheduled: " + c.Message, brief
		}
	}
	for _, c := range p.Status.ContainerStatuses {
		switch waiting, ended := c.State.Waiting, c.State.Terminated; {
		case ended != nil && p.Metadata.DeletionTimestamp == "":
			how := fmt.Sprintf("ended with status %d (%s): %s", ended.ExitCode, ended.Reason, strings.TrimSpace(ended.Message))
			return strings.TrimSuffix(how, ": "), none
		case waiting == nil || waiting.Reason == "ContainerCreating" || waiting.Reason == "PodInitializing":
		case strings.Contains(waiting.Reason, "Image"), waiting.Reason == "RegistryUnavailable":
			retried := slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable"}, waiting.Reason)
			if retried && (throttled.MatchString(waiting.Message) || !hopeless.MatchString(waiting.Message)) {
				wait = untilLimit
			}
			return "cannot pull its image: " + waiting.Reason + ": " + waiting.Message, wait
		default:
			return "cannot start: " + waiting.Reason + ": " + waiting.Message, brief
		}
	}
	switch {
	case p.Metadata.DeletionTimestamp != "":
		return "was deleted", none
	case p.Status.Phase == "Failed":
		return "failed: " + p.Status.Reason + ": " + p.Status.Message, none
	}
	return "", none
}

type event struct {
	Type, Reason, Message string
}

func (j *job) events(ctx context.Context, name string) []event {
	events, _ := list[event](ctx, j.kubectl, "events", "--field-selector=involvedObject.name="+name)
	return events
}

func (j *job) pods(ctx context.Context) ([]pod, error) {
	return list[pod](ctx, j.kubectl, "pods", "--selector=job-name="+j.name)
}

// checkPods lists the pods, and fails if the run cannot go on. known is those that were running.
func (j *job) checkPods(ctx context.Context, known []pod) ([]pod, error) {
	pods, err := j.pods(ctx)
	if err != nil {
		return nil, unanswered{err}
	}
	slices.SortFunc(pods, func(a, b pod) int { return a.shard() - b.shard() })
	// When one pod fails the Job deletes the others, so those are the last to be blamed.
	var deleted error
	for _, p := range pods {
		why, wait := p.trouble()
		if why == "" || wait == untilLimit && time.Since(j.created) < startLimit ||
			wait == brief && (time.Since(j.created) < grace || j.scalingUp(ctx, p)) {
			continue
		}
		if why != "was deleted" {
			return nil, j.podError(p, why)
		}
		if deleted == nil || p.Metadata.DeletionTimestamp < j.firstDeletion {
			deleted, j.firstDeletion = j.podError(p, why), p.Metadata.DeletionTimestamp
		}
	}
	for _, p := range known {
		if !slices.ContainsFunc(pods, func(now pod) bool { return now.Metadata.Name == p.Metadata.Name }) {
			return nil, j.podError(p, "was deleted")
		}
	}
	if len(pods) < j.plan.Load.Shards && deleted == nil {
		for _, e := range j.events(ctx, j.name) {
			if e.Type == "Warning" {
				return nil, fmt.Errorf("the Job cannot make its pods: %s: %s", e.Reason, e.Message)
			}
		}
	}
	return pods, deleted
}

func (j *job) podError(p pod, why string) error {
	return fmt.Errorf("shard %d/%d, the pod %s, %s", p.shard(), j.plan.Load.Shards, p.Metadata.Name, why)
}

// unanswered is a failure to ask the cluster, which says nothing of the pods.
type unanswered struct{ error }

func (j *job) scalingUp(ctx context.Context, p pod) bool {
	return slices.ContainsFunc(j.events(ctx, p.Metadata.Name), func(e event) bool {
		return e.Reason == "TriggeredScaleUp" || e.Reason == "Nominated"
	})
}

// stuck says what the cluster last said of a pod that has not started.
func (j *job) stuck(ctx context.Context, pods []pod) error {
	at := slices.IndexFunc(pods, func(p pod) bool { return !p.running() })
	if at < 0 {
		return fmt.Errorf("the Job made %d of its %d pods in %s", len(pods), j.plan.Load.Shards, startLimit)
	}
	var last event
	for _, e := range j.events(ctx, pods[at].Metadata.Name) {
		last = e
	}
	return j.podError(pods[at], fmt.Sprintf("did not start in %s: %s", startLimit, cmp.Or(last.Message, pods[at].Status.Phase)))
}
