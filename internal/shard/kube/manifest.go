package kube

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/perfcage/perfcage/internal/scenario"
)

const (
	// startLimit is for the pods to be placed, pull their image, take their files and log their users in.
	startLimit = 5 * time.Minute
	// collectLimit is for their results to be fetched.
	collectLimit = 5 * time.Minute
	// longestCount bounds a closed loop that only a count ends.
	longestCount = 6 * time.Hour

	workDir = "/work"
	nobody  = 65534
)

type object = map[string]any

// loadLength is the longest that the load can take.
func loadLength(l scenario.Load) time.Duration {
	length := l.Duration
	if length == 0 && l.Rate > 0 {
		length = time.Duration(2 * float64(l.Count) / l.Rate * float64(time.Second))
	} else if length == 0 {
		length = time.Duration(min(float64(l.Count/l.Concurrency+1)*float64(l.Timeout), float64(longestCount)))
	}
	return l.Warmup + length + 3*l.Timeout
}

func (j *job) metadata() object {
	m := object{"name": j.name, "labels": object{"app.kubernetes.io/name": "perfcage"}}
	if j.Namespace != "" {
		m["namespace"] = j.Namespace
	}
	return m
}

// manifest is the Job. A pod is never tried again, since it would send its load twice.
func (j *job) manifest() object {
	quantities := func(cores float64, bytes int64) object {
		return object{
			"cpu":    fmt.Sprintf("%.0fm", math.Ceil(1000*cmp.Or(j.CPU, cores))),
			"memory": fmt.Sprintf("%dMi", (cmp.Or(j.Memory, bytes)+1<<20-1)>>20),
		}
	}
	container := object{
		"name": "shard", "image": j.Image, "workingDir": workDir,
		"command":      []string{"perfcage", "pod", "run", j.bundle.scenario, fmt.Sprint(j.plan.Load.Shards)},
		"resources":    object{"requests": quantities(0.25, 128<<20), "limits": quantities(1, 1<<30)},
		"volumeMounts": []object{{"name": "work", "mountPath": workDir}},
		"securityContext": object{
			"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": object{"drop": []string{"ALL"}},
		},
		"terminationMessagePolicy": "FallbackToLogsOnError",
	}
	if len(j.bundle.variables) > 0 {
		container["envFrom"] = []object{{"secretRef": object{"name": j.name}}}
	}
	labels := j.metadata()["labels"]
	return object{"apiVersion": "batch/v1", "kind": "Job", "metadata": j.metadata(), "spec": object{
		"completionMode": "Indexed", "completions": j.plan.Load.Shards, "parallelism": j.plan.Load.Shards, "backoffLimit": 0,
		"activeDeadlineSeconds": int((startLimit + loadLength(j.plan.Load) + collectLimit).Seconds()), "ttlSecondsAfterFinished": 60,
		"template": object{"metadata": object{"labels": labels}, "spec": object{
			"restartPolicy":                 "Never",
			"terminationGracePeriodSeconds": 2,
			"automountServiceAccountToken":  false,
			"enableServiceLinks":            false,
			"securityContext": object{
				"runAsNonRoot":   true,
				"runAsUser":      nobody,
				"runAsGroup":     nobody,
				"fsGroup":        nobody,
				"seccompProfile": object{"type": "RuntimeDefault"},
			},
			"topologySpreadConstraints": []object{{
				"maxSkew":           1,
				"topologyKey":       "kubernetes.io/hostname",
				"whenUnsatisfiable": "ScheduleAnyway",
				"labelSelector":     object{"matchLabels": labels},
			}},
			"containers": []object{container}, "volumes": []object{{"name": "work", "emptyDir": object{}}},
		}},
	}}
}

// secret holds the scenario's variables. The Job owns it, so it goes when the Job's time to live ends.
func (j *job) secret(owner string, values map[string]string) object {
	metadata := j.metadata()
	if owner != "" {
		metadata["ownerReferences"] = []object{{"apiVersion": "batch/v1", "kind": "Job", "name": j.name, "uid": owner}}
	}
	return object{"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "immutable": true, "stringData": values}
}

// print writes the manifests, without the values of the variables.
func (j *job) print(w io.Writer) error {
	out := yaml.NewEncoder(w)
	err := out.Encode(j.manifest())
	if blanked := maps.Clone(j.bundle.variables); len(blanked) > 0 && err == nil {
		for name := range blanked {
			blanked[name] = "(the value of " + name + ")"
		}
		err = out.Encode(j.secret("", blanked))
	}
	return cmp.Or(err, out.Close())
}
