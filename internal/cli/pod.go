package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/shard/kube"
	"github.com/perfcage/perfcage/internal/study"
)

// podCommand is what run --kubernetes runs inside its pods, so that their image needs nothing but perfcage.
func podCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pod", Hidden: true, Args: needs(1, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch ctx := cmd.Context(); fmt.Sprint(args[0], len(args)) {
			case "run3":
				return kube.Serve(ctx, func(ask func(context.Context) (time.Time, error)) (string, error) {
					return runShard(ctx, args[1], args[2], ask)
				})
			case "take1":
				return kube.Take(ctx, os.Stdin, os.Stdout)
			case "ping1":
				return nil
			case "start2":
				return kube.Start(args[1])
			case "give1":
				return kube.Give(ctx, os.Stdout)
			}
			return errors.New("this image has another version of perfcage; use the same on both sides")
		},
	}
}

func runShard(ctx context.Context, file, shards string, ask engine.AskStart) (dir string, err error) {
	index, indexErr := strconv.Atoi(os.Getenv("JOB_COMPLETION_INDEX"))
	of, ofErr := strconv.Atoi(shards)
	s, err := yaml.Load(file)
	if err := errors.Join(indexErr, ofErr, err); err != nil {
		return "", err
	}
	report, err := study.RunShard(ctx, s, study.Options{Shard: index + 1, Shards: of, Progress: os.Stderr}, ask)
	if err != nil {
		return "", err
	}
	if report.Dir == "" {
		return "", errors.New(strings.Join(report.Reasons, "; "))
	}
	return report.Dir, nil
}
