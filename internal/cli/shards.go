package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/shard/kube"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// shardFlags are those of run that send its load from several machines.
type shardFlags struct {
	cmd             *cobra.Command
	shard           [2]int
	startAt         time.Time
	kubernetes, dry bool
	shards          int
	cluster         kube.Cluster
	spans           []string
}

func addShardFlags(cmd *cobra.Command) *shardFlags {
	s, f := &shardFlags{cmd: cmd}, cmd.Flags()
	addParsed(cmd, &s.shard, parseShard, "shard", "i/n", "send only this part of the load, from 1/n; perfcage merge judges the parts together")
	addParsed(cmd, &s.startAt, parseMoment, "start-at", "TIME", "with --shard, start the load then (RFC 3339 or Unix time)")
	f.BoolVar(&s.kubernetes, "kubernetes", false, "send the load from pods, as one Indexed Job; --cpu and --mem then size each pod")
	addParsed(cmd, &s.shards, aboveZero(strconv.Atoi), "shards", "n", "how many pods")
	f.StringVar(&s.cluster.Image, "image", "", "the pods' `image`, which has perfcage on its PATH")
	f.StringVar(&s.cluster.Kubeconfig, "kubeconfig", "", "as for kubectl")
	f.StringVar(&s.cluster.Context, "context", "", "as for kubectl")
	f.StringVarP(&s.cluster.Namespace, "namespace", "n", "", "as for kubectl")
	f.BoolVar(&s.dry, "dry-run", false, "print the manifests, and make nothing")
	addSpans(cmd, &s.spans)
	return s
}

func addSpans(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringArrayVar(into, "spans", nil, "add the system's spans from `FILE`, for span SLOs and causes; may be repeated")
}

func parseShard(text string) (shard [2]int, err error) {
	index, of, _ := strings.Cut(text, "/")
	for i, number := range []string{index, of} {
		shard[i], err = strconv.Atoi(strings.TrimSpace(number))
		if err != nil || shard[i] < 1 {
			return shard, errors.New("write it as 2/4, counting from 1")
		}
	}
	return shard, nil
}

// errPrinted ends a dry run.
var errPrinted = fmt.Errorf("%w: %w", study.ErrNothingRan, exitCode(0))

// apply sets the options.
func (s *shardFlags) apply(o *study.Options, files []string) error {
	changed := s.cmd.Flags().Changed
	o.Shard, o.Shards, o.StartAt = s.shard[0], s.shard[1], s.startAt
	for _, name := range []string{"shards", "image", "kubeconfig", "context", "namespace", "dry-run", "spans"} {
		if changed(name) && !s.kubernetes {
			return fmt.Errorf("--%s goes with --kubernetes", name)
		}
	}
	switch {
	case !s.kubernetes && !changed("shard"):
		return nil
	case len(files) > 1 || changed("once"):
		return errors.New("shards are of one scenario file, and do not go with --once")
	case !s.kubernetes:
		return nil
	case changed("shard") || changed("start-at"):
		return errors.New("--kubernetes runs every shard and starts them together, so leave out --shard and --start-at")
	case s.shards == 0 || s.cluster.Image == "":
		return errors.New("--kubernetes needs --shards and --image; perfcage's deploy/Containerfile makes an image")
	}
	if changed("cpu") {
		s.cluster.CPU = o.CPU
	}
	if changed("mem") {
		s.cluster.Memory = o.Memory
	}
	o.Shard, o.Shards, s.cluster.File = 1, s.shards, files[0]
	return nil
}

// measure runs a scenario here, or from pods.
func (s *shardFlags) measure(ctx context.Context, written schema.Scenario, o study.Options) (*analyze.Report, error) {
	if s.kubernetes {
		return study.RunOnCluster(ctx, written, o, s.run, s.spans)
	}
	return study.Run(ctx, written, o)
}

func (s *shardFlags) run(ctx context.Context, plan *scenario.Plan, dir string, say *progress.Printer) error {
	if s.dry {
		if err := s.cluster.Print(s.cmd.OutOrStdout(), plan); err != nil {
			return fmt.Errorf("%w: %w", study.ErrNothingRan, err)
		}
		return errPrinted
	}
	err := s.cluster.Run(ctx, plan, dir, say)
	if errors.As(err, &kube.Refusal{}) {
		return fmt.Errorf("%w: %w", study.ErrNothingRan, err)
	}
	return err
}

func mergeCommand() *cobra.Command {
	var opts study.MergeOptions
	cmd := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Make one run of its shards, and judge it on all their samples",
		Long: "Merge takes the directories that run --shard stored, or folders that hold them. A shard that is missing, repeated,\n" +
			"cut off, late, starved or from another scenario makes the run invalid.",
		Example: "  perfcage merge shard-1 shard-2 shard-3\n  perfcage merge downloaded/ --spans collector/traces.jsonl",
		Args:    needs(1, -1),
	}
	flags, out := addRunFlags(cmd, false), addVerdict(cmd)
	addSpans(cmd, &opts.Spans)
	cmd.RunE = func(cmd *cobra.Command, dirs []string) (err error) {
		opts.Options, err = flags.options()
		if err != nil {
			return err
		}
		// The heap is one large block without pointers, so a collection costs little and keeps the peak near what is live.
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(10)
		}
		report, err := study.Merge(cmd.Context(), dirs, opts)
		return conclude(out, report, err, render.Run, ci.Run)
	}
	return cmd
}
