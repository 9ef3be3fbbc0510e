// Package kube runs the shards of a load as one Indexed Job.
//
// It drives kubectl, so that kubeconfigs, contexts and credential plugins stay the user's. Kubernetes places the pods and
// ends them. Files go in and results come out as tar streams through kubectl exec, and a pod is told
// when to start by a file in its own volume (pod.go).
package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// patience is how long the API server may take over a request that moves no files.
const patience = 30 * time.Second

// kubectl is the command's own flags, such as --context.
type kubectl []string

func (k kubectl) stream(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "kubectl", slices.Concat(k, args)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = in, out, &complaint, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a second Ctrl-C must not end the removal
	err := cmd.Run()
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("kubectl is not on the PATH; install it")
	} else if err != nil {
		lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(complaint.String()), "\n"), func(line string) bool {
			return strings.HasPrefix(line, "command terminated with exit code")
		})
		return fmt.Errorf("kubectl %s: %s", args[0],
			cmp.Or(strings.Join(lines[max(0, len(lines)-3):], "\n"), cmp.Or(context.Cause(ctx), err).Error()))
	}
	return nil
}

// ask gives kubectl an object, if there is one, and returns what it prints.
func (k kubectl) ask(ctx context.Context, object any, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the cluster did not answer in %s", patience))
	defer cancel()
	in, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = k.stream(ctx, bytes.NewReader(in), &out, args...)
	return out.Bytes(), err
}

func list[T any](ctx context.Context, k kubectl, args ...string) ([]T, error) {
	out, err := k.ask(ctx, nil, append([]string{"get", "--output=json"}, args...)...)
	if err != nil {
		return nil, err
	}
	var found struct{ Items []T }
	err = json.Unmarshal(out, &found)
	return found.Items, err
}

// needed is what deploy/role.yaml grants, but for what a run can do without.
var needed = []string{"create jobs.batch", "delete jobs.batch", "list pods", "get pods", "create pods --subresource=exec", "list events"}

// checkPermissions finds a missing one before anything is made.
func (k kubectl) checkPermissions(ctx context.Context, secrets bool) error {
	asked := slices.Clone(needed)
	if secrets {
		asked = append(asked, "create secrets")
	}
	var asking errgroup.Group
	lacking := make([]string, len(asked))
	for i, permission := range asked {
		asking.Go(func() error {
			answer, err := k.ask(ctx, nil, append([]string{"auth", "can-i"}, strings.Fields(permission)...)...)
			if bytes.HasPrefix(answer, []byte("no")) {
				lacking[i], err = strings.Replace(permission, " --subresource=", "/", 1), nil
			}
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	lacking = slices.DeleteFunc(lacking, func(s string) bool { return s == "" })
	if len(lacking) > 0 {
		return fmt.Errorf("it is forbidden to %s in this namespace; perfcage's deploy/role.yaml has the Role that is needed",
			strings.Join(lacking, ", "))
	}
	return nil
}
