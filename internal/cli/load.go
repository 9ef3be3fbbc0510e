package cli

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/field"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/units"
)

const defaultLoadDuration = 10 * time.Second

// loadFlags is a scenario without processes, as flags describe it.
type loadFlags struct {
	scenario schema.Scenario
	request  schema.HTTP
	tls      schema.TLS
	headers  []string
}

func loadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load URL",
		Short: "Load a system that is already deployed, and judge the result",
		Long: "Load sends one HTTP request over and over, stores the run and judges it. It starts and caps nothing.\n" +
			"With --rate, latency runs from the time when each request was due. The exit codes are those of run.\n" +
			"For gRPC, mixes and flows, give run a scenario file without processes.",
		Example: `  perfcage load http://localhost:8080/ -c 32 -d 10s
  perfcage load http://localhost:8080/checkout --rate 200 --slo 'p99 < 80ms'
  perfcage load 'http://localhost:8080/users/${data.id}' --data users.csv -H 'Authorization: Bearer ${env.TOKEN}'`,
		Args: needs(1, 1),
	}
	described := addLoadFlags(cmd)
	own := map[string]bool{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { own[flag.Name] = true })
	flags, out := addRunFlags(cmd, false), addVerdict(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, errOptions := flags.options()
		s, errHeaders := described.build(args[0])
		if err := errors.Join(errOptions, errHeaders, atFlags(scenario.Check(s))); err != nil {
			return err
		}
		words := []string{target.PublicURL(args[0])}
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			if own[flag.Name] {
				words = append(words, publicFlag(flag)...)
			}
		})
		options.Repeat = flags.again(words)
		report, err := study.Run(cmd.Context(), s, options)
		return conclude(out, report, err, render.Run, ci.Run)
	}
	return cmd
}

func addLoadFlags(cmd *cobra.Command) *loadFlags {
	f := &loadFlags{}
	flags, l := cmd.Flags(), &f.scenario.Load
	flags.SortFlags = false
	addPositive(cmd, &l.Rate, units.ParseRate, "rate", "r", "rate", "requests due each second; without it, a closed loop")
	addPositive(cmd, &l.RampTo, units.ParseRate, "ramp-to", "", "rate", "move in a straight line from --rate to this")
	flags.StringVar((*string)(&l.Arrival), "arrival", "", "`spacing` at a rate: constant (the default) or poisson")
	flags.Uint64Var(&l.Seed, "seed", 0, "`number` that chooses the Poisson gaps and generated values")
	addPositive(cmd, &l.Concurrency, wholeNumber, "concurrency", "c", "n", "most requests in flight (default 1, or 1024 at a rate)")
	addPositive(cmd, &l.Duration, units.ParseDuration, "duration", "d", "time", "how long to measure (default 10s)")
	addPositive(cmd, &l.Count, wholeNumber, "count", "n", "n", "how many requests to measure, in place of --duration")
	addParsed(cmd, &l.Warmup, units.ParseDuration, "warmup", "time", "load that is not measured")
	addPositive(cmd, &l.Timeout, units.ParseDuration, "timeout", "", "time", "time allowed for one request (default 30s)")
	flags.StringArrayVar(&f.scenario.SLOs, "slo", nil, "an `objective`, such as 'p99 < 80ms'; may be repeated")
	flags.StringVar(&f.scenario.Name, "name", "load", "`name` under which the run is kept")

	flags.StringVarP(&f.request.Method, "method", "X", "", "HTTP `method` (default GET, or POST with a body)")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a header, as `'Name: value'`; may be repeated")
	flags.StringVar(&f.request.Body, "body", "", "`text` to send")
	flags.StringVar(&f.request.BodyFile, "body-file", "", "`file` to send, byte for byte")
	flags.StringVar(&l.Data, "data", "", "CSV or JSON Lines `file` for ${data.COLUMN}")
	flags.IntSliceVar(&f.request.Expect.Status, "status", nil, "`statuses` that count as success (default any 2xx)")
	flags.StringVar(&f.request.Expect.Contains, "contains", "", "`text` that a reply's body must contain")
	flags.BoolVar(&f.request.HTTP2, "http2", false, "use HTTP/2")
	flags.StringVar(&f.tls.CA, "ca", "", "PEM `file` of the certificates to trust")
	flags.StringVar(&f.tls.Cert, "cert", "", "PEM `file` of a client certificate")
	flags.StringVar(&f.tls.Key, "key", "", "PEM `file` of its key")
	flags.StringVar(&f.tls.ServerName, "server-name", "", "`name` that the server's certificate must have")
	flags.BoolVarP(&f.tls.Insecure, "insecure", "k", false, "accept any certificate")
	return f
}

// addPositive adds a flag that refuses zero, which the scenario would take for "not set".
func addPositive[T ~int | ~int64 | ~float64](cmd *cobra.Command, into *T, parse func(string) (T, error), name, short, kind, usage string) {
	cmd.Flags().VarP(&parsedFlag[T]{into: into, kind: kind, parse: aboveZero(parse)}, name, short, usage)
}

func wholeNumber(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, errors.New("write a whole number, such as 32")
	}
	return n, nil
}

func (f *loadFlags) build(url string) (schema.Scenario, error) {
	s, request := f.scenario, f.request
	request.URL = url
	if !strings.Contains(url, "://") && !strings.HasPrefix(url, "${") {
		request.URL = "http://" + url
	}
	if f.tls != (schema.TLS{}) {
		request.TLS = &f.tls
	}
	var errs []error
	// curl spells these two otherwise.
	if file, ok := strings.CutPrefix(request.Body, "@"); ok {
		if _, err := os.Stat(file); err == nil {
			errs = append(errs, fmt.Errorf("--body would send the text %s; to send the file, write --body-file %s", request.Body, file))
		}
	}
	if strings.HasPrefix(s.Load.Data, "{") {
		errs, s.Load.Data = append(errs, errors.New("--data names a CSV or JSON Lines file; to send this text, write --body")), ""
	}
	request.Headers = map[string]string{}
	for i, header := range f.headers {
		name, value, ok := strings.Cut(header, ":")
		name = strings.TrimSpace(name)
		if _, twice := request.Headers[name]; !ok {
			errs = append(errs, fmt.Errorf("--header: number %d has no colon; write 'Name: value'", i+1))
		} else if twice {
			errs = append(errs, fmt.Errorf("--header: %s is given twice; join its values in one", name))
		} else {
			request.Headers[name] = value
		}
	}
	s.Load.Target = request
	if s.Load.Count == 0 && s.Load.Duration == 0 {
		s.Load.Duration = defaultLoadDuration
	}
	return s, errors.Join(errs...)
}

// atFlags names the flag behind each mistake, in place of its key in a scenario file.
func atFlags(err error) error {
	mistakes, ok := errors.AsType[field.Errors](err)
	if !ok {
		return err
	}
	for i, m := range mistakes {
		key := m.Path
		for _, prefix := range []string{"load.", "http.", "tls.", "expect."} {
			key = strings.TrimPrefix(key, prefix)
		}
		switch header, isHeader := strings.CutPrefix(key, "headers."); {
		case isHeader:
			key = "--header " + header
		case key == "url":
			key = "URL"
		case key == "tls":
			key = "TLS"
		case strings.HasPrefix(key, "slos["):
			key = "--slo"
		default:
			key = "--" + strings.ReplaceAll(key, "_", "-")
		}
		mistakes[i] = field.Error{Path: key, Msg: strings.NewReplacer("load.data", "--data", "turn trace on", "use a scenario file with trace: true").Replace(m.Msg)}
	}
	return mistakes
}

var fromVariable = regexp.MustCompile(`^[^:]*:\s*(\w+[ =])?\$\{[^{}:]+(:-)?\}\s*$`)

// publicFlag is a flag as the stored command repeats it: without a header or a body that may
// hold a secret.
func publicFlag(flag *pflag.Flag) (words []string) {
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		name, _, _ := strings.Cut(value, ":")
		switch {
		case flag.Name == "header" && redact.Name(name) && !fromVariable.MatchString(value):
			value = name + ": " + redact.Mark
		case flag.Name == "body" && redact.InData(value):
			value = redact.Mark
		case flag.Name == "header" && !redact.Name(name), flag.Name == "body":
			value = redact.Blank(value)
		}
		words = append(words, "--"+flag.Name+"="+value)
	}
	return words
}
