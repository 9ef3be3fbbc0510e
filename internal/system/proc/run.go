package proc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Variables reads an environment of NAME=value pairs. Of two with one name, the later wins.
func Variables(pairs []string) map[string]string {
	env := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// Environment is the reverse of Variables, in the order of the names.
func Environment(env map[string]string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}

// Run runs a command to its end outside the cap, and ends whatever it leaves running. Its error
// reads on from the command's name.
func Run(ctx context.Context, cage Cage, spec Spec, timeout time.Duration) error {
	spec.Uncapped = true
	p, err := cage.Start(spec)
	if err != nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	// SIGTERM first, so that a compiler can remove its temporary files.
	defer p.Stop(context.WithoutCancel(ctx), syscall.SIGTERM, 200*time.Millisecond)
	select {
	case <-p.Done():
		if exit := p.Exit(); exit.Code != 0 {
			return errors.New(exit.String())
		}
		return nil
	case <-time.After(timeout):
		return fmt.Errorf("did not finish within %s", timeout)
	case <-ctx.Done():
		return fmt.Errorf("was cut short: %w", context.Cause(ctx))
	}
}
