// Command cluster is perfcage's reference system: a small task cluster in which
// each role is a process of its own.
//
//	cluster etcd -listen 127.0.0.1:2379 -dir DIR
//	cluster coordinator -listen 127.0.0.1:7000 -etcd 127.0.0.1:2379
//	cluster worker -etcd 127.0.0.1:2379 -coordinator 127.0.0.1:7000
//	cluster load -coordinator 127.0.0.1:7000 -n 500 -c 4 -mode s3_cpu
//
// "cluster COMMAND -h" lists a command's flags. A role exports spans over
// OTLP/gRPC when OTEL_EXPORTER_OTLP_ENDPOINT is set, and stops at SIGTERM or SIGINT.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

const usage = `Usage: cluster COMMAND [flags]

  etcd         run the etcd server
  coordinator  grant slots on the workers
  worker       run tasks
  load         load a cluster that is already running

"cluster COMMAND -h" lists a command's flags.
`

// A command declares its flags and returns what to do once they are parsed.
type command func(*flag.FlagSet) action

type action func(ctx context.Context, stdout io.Writer) error

// exitError ends the program with a status other than 1.
type exitError struct {
	status int
	error
}

func usageError(format string, args ...any) error {
	return exitError{2, fmt.Errorf(format, args...)}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		fmt.Fprint(stderr, usage)
		return 2
	}
	var declare command
	switch args[0] {
	case "etcd":
		declare = etcdCommand
	case "coordinator":
		declare = coordinatorCommand
	case "worker":
		declare = workerCommand
	case "load":
		declare = loadCommand
	case "help", "-h", "-help", "--help":
		fmt.Fprint(stdout, usage)
		return 0
	default:
		fmt.Fprintf(stderr, "cluster: there is no command %q\n\n%s", args[0], usage)
		return 2
	}

	flags := flag.NewFlagSet("cluster "+args[0], flag.ContinueOnError)
	flags.SetOutput(stderr)
	act := declare(flags)
	switch err := flags.Parse(args[1:]); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2 // Parse has printed it.
	case flags.NArg() > 0:
		fmt.Fprintf(stderr, "%s: unexpected argument %q\n", flags.Name(), flags.Arg(0))
		return 2
	}

	err := act(ctx, stdout)
	if err == nil {
		return 0
	}
	fmt.Fprintf(stderr, "%s: %v\n", flags.Name(), err)
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	return 1
}
