package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/perfcage/perfcage/internal/cluster/coordinator"
	"github.com/perfcage/perfcage/internal/cluster/etcd"
	"github.com/perfcage/perfcage/internal/cluster/node"
	"github.com/perfcage/perfcage/internal/cluster/worker"
)

const (
	defaultEtcd        = "127.0.0.1:2379"
	defaultCoordinator = "127.0.0.1:7000"
)

func etcdCommand(flags *flag.FlagSet) action {
	var c etcd.Config
	addressFlag(flags, &c.Listen, "listen", defaultEtcd, "serve clients at this `address`")
	flags.StringVar(&c.Dir, "dir", "", "keep the data in this `folder` (required)")
	flags.BoolVar(&c.NoFsync, "no-fsync", false, "do not wait for the disk; a power cut loses data")
	return role(flags, "etcd", func(ctx context.Context, n *node.Node) error {
		if c.Dir == "" {
			return usageError("-dir is required: it names the folder for etcd's data")
		}
		return c.Run(ctx, n)
	})
}

func coordinatorCommand(flags *flag.FlagSet) action {
	var c coordinator.Config
	addressFlag(flags, &c.Listen, "listen", defaultCoordinator, "serve at this `address`")
	addressFlag(flags, &c.Etcd, "etcd", defaultEtcd, "etcd's `address`")
	flags.DurationVar(&c.SlotTTL, "slot-ttl", 5*time.Second, "how long a client has to use a slot")
	flags.DurationVar(&c.TaskTimeout, "task-timeout", time.Minute, "how long a task may run")
	return role(flags, "coordinator", func(ctx context.Context, n *node.Node) error {
		if min(c.SlotTTL, c.TaskTimeout) < time.Millisecond || max(c.SlotTTL, c.TaskTimeout) > 24*time.Hour {
			return usageError("-slot-ttl and -task-timeout must be from 1ms to 24h")
		}
		return c.Run(ctx, n)
	})
}

func workerCommand(flags *flag.FlagSet) action {
	c := worker.Config{Executors: 4, Cache: worker.DefaultCache}
	addressFlag(flags, &c.Listen, "listen", "127.0.0.1:0", "serve at this `address`")
	addressFlag(flags, &c.Advertise, "advertise", "", "the `address` that clients are given (default: the one listened on)")
	addressFlag(flags, &c.Etcd, "etcd", defaultEtcd, "etcd's `address`")
	addressFlag(flags, &c.Coordinator, "coordinator", defaultCoordinator, "the coordinator's `address`")
	countFlag(flags, &c.Executors, "executors", 1, 4096, "run this `number` of calls at once")
	countFlag(flags, &c.Slots, "slots", 1, 4096, "hold this `number` of tasks at once (default: as -executors)")
	countFlag(flags, &c.Cache, "cache", 0, 1<<20, "cache this `number` of records")
	return role(flags, "worker", func(ctx context.Context, n *node.Node) error { return c.Run(ctx, n) })
}

// role adds what all roles share.
func role(flags *flag.FlagSet, name string, serve func(context.Context, *node.Node) error) action {
	var debug string
	addressFlag(flags, &debug, "debug", "", "serve /healthz and /debug/pprof/ at this `address`")
	return func(ctx context.Context, _ io.Writer) error { return node.Run(ctx, name, debug, serve) }
}

func addressFlag(flags *flag.FlagSet, address *string, name, value, help string) {
	*address = value
	if value != "" {
		help += " (default " + value + ")"
	}
	flags.Func(name, help, func(s string) error {
		_, port, err := net.SplitHostPort(s)
		if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
			return fmt.Errorf("want HOST:PORT, such as %s", defaultCoordinator)
		}
		*address = s
		return nil
	})
}

// countFlag takes its default from *count.
func countFlag(flags *flag.FlagSet, count *int, name string, least, most int, help string) {
	if *count != 0 {
		help += fmt.Sprintf(" (default %d)", *count)
	}
	flags.Func(name, help, func(s string) error {
		n, err := strconv.Atoi(s)
		if err != nil || n < least || n > most {
			return fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		*count = n
		return nil
	})
}
