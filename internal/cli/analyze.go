package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/render/html"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

type analyzeFlags struct {
	opts           analyze.SpanOptions
	page           render.SpanPage
	attrs, columns []string
	format, html   string
	at             string
	json, csv      bool
}

func analyzeCommand() *cobra.Command {
	var flags analyzeFlags
	cmd := &cobra.Command{
		Use:   "analyze FILE...",
		Short: "Analyse span files: percentiles, critical paths, causes and SLOs",
		Long: `Analyse span files: percentiles, critical paths, causes and SLOs.

A FILE is OTLP JSON or protobuf, Tempo, Jaeger, Zipkin, Datadog or Elastic APM JSON, the console output of an SDK or of the
Collector, or one span a row in CSV or JSON, plain or compressed; or a folder, a run directory, or - for standard input.`,
		Example: `  perfcage analyze traces.jsonl.gz
  perfcage analyze traces/ --service api --group-by tenant
  perfcage analyze new.json --base old.json
  perfcage analyze dump.csv --at 14:05 --html incident.html
  perfcage analyze spans.jsonl --slo 'span(db.query).p95 < 5ms'`,
	}
	f := cmd.Flags()
	f.BoolVar(&flags.opts.Summary, "summary", false, "print the table alone, which is faster")
	f.StringArrayVar(&flags.opts.Base, "base", nil, "explain the change from the spans in `FILE`; may be repeated")
	f.StringVar(&flags.at, "at", "", "explain after `TIME` against before it: 14:05 in the local zone, or a full time")
	f.BoolVar(&flags.page.Graph, "graph", false, "show who calls whom, in place of the tables")
	f.BoolVar(&flags.page.Brief, "brief", false, "print only a Markdown summary, to paste into an incident channel")
	f.StringSliceVar(&flags.columns, "columns", nil, "for one span a row, say what a column holds: `ROLE=COLUMN`, as in trace=tid,duration=took:ms")
	f.StringArrayVar(&flags.opts.SLOs, "slo", nil, "hold the spans to `SLO`, such as 'span(db.query).p95 < 5ms'; may be repeated")
	addMultiplier(cmd, &flags.opts.Multiplier)
	f.BoolVar(&flags.opts.Strict, "strict", false, "exit 3 if a met SLO is close or has too few spans (PERF_STRICT)")
	f.StringArrayVar(&flags.opts.Services, "service", nil, "only spans of the service `NAME`, in which * is any text; may be repeated")
	f.StringArrayVar(&flags.opts.Operations, "operation", nil, "only spans called `NAME`, in which * is any text; may be repeated")
	f.StringArrayVar(&flags.attrs, "attr", nil, "only spans with, or under a span with, `KEY=VALUE`; may be repeated")
	addParsed(cmd, &flags.opts.Since, parseMoment, "since", "TIME", "only traces that start at or after TIME (RFC 3339 or Unix time)")
	addParsed(cmd, &flags.opts.Until, parseMoment, "until", "TIME", "only traces that start before TIME")
	f.StringVar(&flags.opts.GroupBy, "group-by", "", "split the table by the values of the attribute `KEY`")
	f.StringVar(&flags.opts.Trace, "trace", "", "draw the trace whose id is, or begins with, `ID`")
	f.IntVar(&flags.opts.Slowest, "slowest", 10, "list the `N` slowest traces")
	f.IntVar(&flags.page.Top, "top", 0, "show the first `N` rows of the table (default 40, or all with --summary)")
	f.BoolVar(&flags.page.All, "all", false, "show every row, entry point and step")
	f.StringVar(&flags.format, "format", "", "print `FORMAT`: text, json, markdown or csv")
	f.BoolVar(&flags.json, "json", false, "the same as --format json")
	f.BoolVar(&flags.csv, "csv", false, "the same as --format csv")
	f.StringVar(&flags.html, "html", "", "also write the report as one HTML `FILE`")
	outs := addOutputs(cmd)
	f.StringVar(&flags.opts.Export, "export", "", "also write the table's spans to `FILE` as CSV, one a row")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
				return needs(1, -1)(cmd, paths)
			}
			paths = []string{"-"}
		}
		if err := flags.resolve(cmd); err != nil {
			return err
		}
		// The heap is large columns without pointers: collecting it often costs little, and keeps
		// the peak near what is live. The ballast, which is never touched and so takes no memory,
		// spares it the dozen collections of a heap that is still small.
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(20)
			defer runtime.KeepAlive(make([]byte, 16<<20))
		}
		progress := startProgress(cmd.ErrOrStderr())
		flags.opts.Stdin, flags.opts.Progress = cmd.InOrStdin(), progress.update
		report, err := analyze.Spans(cmd.Context(), paths, flags.opts)
		progress.stop()
		if err == nil {
			err = flags.print(cmd, report)
		}
		if err != nil {
			return err
		}
		code := report.ExitCode()
		if err := flags.savePage(report); err != nil {
			printLines(cmd.ErrOrStderr(), "--html: ", []string{err.Error()})
			code = cmp.Or(code, exitUnwritten)
		}
		return outs.finish(cmd, code, ci.Spans(text.List(paths, 3), report))
	}
	return cmd
}

// resolve turns the flags and variables into options, and refuses bad ones before any reading.
func (flags *analyzeFlags) resolve(cmd *cobra.Command) error {
	o := &flags.opts
	switch {
	case flags.json && flags.csv, (flags.json || flags.csv) && flags.format != "":
		return errors.New("give only one of --format, --json and --csv")
	case flags.json:
		flags.format = "json"
	case flags.csv:
		flags.format = "csv"
	case !slices.Contains([]string{"", "text", "json", "markdown", "md", "csv"}, flags.format):
		return fmt.Errorf("--format: %q is not text, json, markdown or csv", flags.format)
	}
	if flags.page.Brief && flags.format == "" {
		flags.format = "markdown"
	}
	switch {
	case flags.page.Brief && flags.format != "markdown" && flags.format != "md":
		return errors.New("--brief is Markdown, and goes with no other format")
	case o.Summary && (flags.page.Graph || flags.page.Brief):
		return errors.New("--summary is the table alone; leave it out for --graph or --brief")
	case cmd.Flags().Changed("at"):
		var err error
		o.At, o.AtClock, err = units.ParseTime(flags.at, time.Local)
		if err != nil {
			return fmt.Errorf("--at: %w", err)
		}
	}
	if o.Slowest < 1 || cmd.Flags().Changed("top") && flags.page.Top < 1 {
		return errors.New("--slowest and --top must be at least 1")
	}
	if flags.page.Top == 0 && !o.Summary {
		flags.page.Top = 40
	}
	if err := errors.Join(
		variableUnlessFlag(cmd, "multiplier", "PERF_SLO_MULTIPLIER", &o.Multiplier, units.ParseMultiplier),
		variableUnlessFlag(cmd, "strict", "PERF_STRICT", &o.Strict, units.ParseSwitch),
	); err != nil {
		return err
	}
	o.Attributes = map[string][]string{}
	for _, attr := range flags.attrs {
		key, value, ok := strings.Cut(attr, "=")
		if !ok || key == "" {
			return fmt.Errorf("--attr: write %q as KEY=VALUE", attr)
		}
		o.Attributes[key] = append(o.Attributes[key], value)
	}
	o.Columns = map[string]string{}
	for _, pair := range flags.columns {
		role, column, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("--columns: write %q as ROLE=COLUMN", pair)
		}
		o.Columns[strings.TrimSpace(role)] = column
	}
	if cmd.Flags().Changed("export") { // the analysis claims it
		if err := writable("--export", o.Export); err != nil {
			return err
		}
	}
	return claimFlag(cmd, "html", html.File)
}

// variableUnlessFlag reads a variable that is set, unless its flag was given.
func variableUnlessFlag[T any](cmd *cobra.Command, flag, variable string, into *T, parse func(string) (T, error)) (err error) {
	if value := os.Getenv(variable); value != "" && !cmd.Flags().Changed(flag) {
		*into, err = parse(value)
		if err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
	}
	return nil
}

// parseMoment reads a time that has its date, in UTC if it names no zone.
func parseMoment(s string) (time.Time, error) {
	t, _, err := units.ParseTime(s, time.UTC)
	if err == nil && t.Year() == 0 {
		err = fmt.Errorf("%q is not a time with its date; write 2026-03-01T12:00:00Z, or Unix time in s, ms, µs or ns", s)
	}
	return t, err
}

func (flags *analyzeFlags) savePage(r *analyze.SpanReport) error {
	if flags.html == "" {
		return nil
	}
	var page bytes.Buffer
	if err := html.Spans(&page, r); err != nil {
		return err
	}
	return writeOutput(flags.html, os.O_TRUNC, page.Bytes())
}

func (flags *analyzeFlags) print(cmd *cobra.Command, r *analyze.SpanReport) error {
	w := cmd.OutOrStdout()
	switch flags.format {
	case "json":
		return store.EncodeJSON(w, r)
	case "markdown", "md":
		return flags.page.Markdown(w, r)
	case "csv": // which has no room for anything but the table
		printLines(cmd.ErrOrStderr(), "warning: ", r.Warnings)
		printLines(cmd.ErrOrStderr(), "note: ", r.Notes)
		printLines(cmd.ErrOrStderr(), "", r.Reasons)
		if flags.page.Graph {
			return render.LinksCSV(w, r)
		}
		return render.SpansCSV(w, r)
	}
	return flags.page.Text(w, r)
}

func printLines(w io.Writer, prefix string, lines []string) {
	for _, line := range lines {
		fmt.Fprintf(w, "perfcage: %s%s\n", prefix, text.Safe(line))
	}
}
