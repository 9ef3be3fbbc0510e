package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/store/shelf"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

func pruneCommand() *cobra.Command {
	var age time.Duration
	var size int64
	cmd := &cobra.Command{
		Use:   "prune [FOLDER]",
		Short: "Keep an artifacts folder to an age or a size",
		Long: "Prune removes runs and studies, those that were last used longest ago first. It keeps the newest of each scenario, what may still be running,\n" +
			"the comparison of a run that stays, a run that you have renamed, and every file that is not its own.",
		Example: "  perfcage prune --older-than 30d\n  perfcage prune _artifacts --max-size 2G --dry-run",
		Args:    needs(0, 1),
	}
	addParsed(cmd, &age, aboveZero(units.ParseDuration), "older-than", "time", "remove what is older than this, such as 30d")
	addParsed(cmd, &size, aboveZero(units.ParseSize), "max-size", "size", "remove the oldest until the rest fit in this")
	dry := cmd.Flags().Bool("dry-run", false, "list what would go, and remove nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		root := cmp.Or(append(args, os.Getenv("PERF_ARTIFACTS"), "_artifacts")...)
		if age == 0 && size == 0 {
			return errors.New("prune needs --older-than or --max-size")
		}
		items, unreadable := shelf.Read(root)
		if _, notOne := shelf.Open(root); len(items) == 0 || notOne == nil {
			return fmt.Errorf("%s is not a folder of runs; give the artifacts folder, which has a folder for each scenario", root)
		}
		if len(unreadable) > 0 {
			warn("keeping what holds no run that can be read: " + text.List(unreadable, 5))
		}
		surplus, freed, left := shelf.Surplus(items, time.Now(), age, size)
		out, verb := cmd.OutOrStdout(), "would remove"
		for _, item := range surplus {
			fmt.Fprintln(out, text.Safe(item.Dir))
			if _, others := item.Files(); len(others) > 0 {
				warn("keeping what perfcage did not write: " + text.List(others, 5))
			}
			if *dry {
				continue
			}
			if err := item.Remove(); err != nil {
				return err
			}
		}
		if !*dry {
			verb = "removed"
		}
		fmt.Fprintf(out, "%s %d of %d runs and studies, %s; %s stay\n", verb, len(surplus), len(items), units.Size(freed), units.Size(left))
		if size > 0 && left > size {
			warn("what must stay is more than " + units.Size(size))
		}
		index := filepath.Join(root, render.IndexFile)
		if *dry || len(surplus) == 0 || !render.IsIndex(index) {
			return nil
		}
		items, _ = shelf.Read(root)
		return render.SaveIndex(cmd.Context(), index, nil, items) // the old one has links to what is gone
	}
	return cmd
}
