package slo

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

var (
	scopeForm      = regexp.MustCompile(`^(\w+)\s*\((.*)\)\s*\.\s*([A-Za-z].*)$`)
	subjectForm    = regexp.MustCompile(`^("(?:[^"\\]|\\.)*"|'[^']*'|[^,"']*?)\s*(?:,\s*service\s*[=:]\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^,"']+))?$`)
	comparisonForm = regexp.MustCompile(`(?i)^([^<>=≤≥]*?)\s*(<=|>=|==|<|>|=|≤|≥)\s*([^<>=]*?)(?:\s+every\b\s*(.*))?$`)
	phaseForm      = regexp.MustCompile(`(?i)^phase\s*\(([^()]*)\)\s*\.\s*(.+)$`)
	figureForm     = regexp.MustCompile(`(?i)^(figure\s*\(.*\))(\s*[<>=≤≥].*)?$`)
	countForm      = regexp.MustCompile(`(?i)^(.*\)\s*\.\s*)?(calls|connections)\s*\(\s*([^()]*?)\s*\)\s*(\.\s*\w+)?(\s*[<>=≤≥].*)$`)
	waitForm       = regexp.MustCompile(`^(first_message|gap)\b\s*\.?\s*(.*)$`)
	percentileForm = regexp.MustCompile(`^p\s*(?:\(\s*(\d+)(?:\.(\d+))?\s*\)|(\d+)(?:\.(\d+))?)$`)

	typography = strings.NewReplacer("“", `"`, "”", `"`, "\u00a0", " ")
)

var metricWords = []string{
	string(Mean), string(Max), string(Errors), string(Throughput), string(CPUPerOp),
	string(Memory), string(Throttled), string(PerTrace), string(Recovery), string(Startup), string(MemoryGrowth),
}

var metricsOf = map[Scope][]Metric{
	Run:     {Percentile, Mean, Max, Errors, Throughput, CPUPerOp, Memory, Throttled, Recovery, Calls, Connections, Startup, MemoryGrowth},
	Op:      {Percentile, Mean, Max, Errors, Throughput, Calls, Connections},
	Step:    {Percentile, Mean, Max, Errors, Throughput},
	Span:    {Percentile, Mean, Max, Errors, PerTrace},
	Process: {Memory, CPUPerOp, Throttled, Startup, MemoryGrowth},
	Figure:  {Value},
	Scraped: {Percentile, Mean, Max, PerOp, Rate},
}

// Parse reads one objective. It refuses one that is ambiguous, and one that could never be met or never be missed.
func Parse(line string) (Objective, error) {
	o := Objective{Text: strings.TrimSpace(line), Scope: Run}
	if err := o.parse(strings.TrimSpace(typography.Replace(line))); err != nil {
		return Objective{}, fmt.Errorf("SLO %q: %w", o.Text, err)
	}
	return o, nil
}

func (o *Objective) parse(rest string) error {
	if m := phaseForm.FindStringSubmatch(rest); m != nil {
		if o.Phase, rest = strings.Trim(m[1], `"' `), m[2]; o.Phase == "" {
			return errors.New("write phase(NAME)")
		}
	}
	if m := figureForm.FindStringSubmatch(rest); m != nil {
		rest = m[1] + "." + string(Value) + m[2]
	}
	var callee string
	if m := countForm.FindStringSubmatch(rest); m != nil {
		if callee = strings.Trim(m[3], `"'`); callee == "" || !strings.EqualFold(strings.TrimLeft(m[4], ". "), "per_op") {
			return fmt.Errorf("write %s(PROCESS).per_op", m[2])
		}
		rest = m[1] + m[2] + m[5]
	}
	if m := scopeForm.FindStringSubmatch(rest); m != nil {
		if err := o.parseScope(strings.ToLower(m[1]), strings.TrimSpace(m[2])); err != nil {
			return err
		}
		rest = m[3]
	}
	m := comparisonForm.FindStringSubmatch(rest)
	if m == nil {
		return errors.New("write one metric, a comparison and a limit, such as p99 < 80ms")
	}
	metric := strings.ToLower(m[1])
	if wait := waitForm.FindStringSubmatch(metric); wait != nil {
		o.Wait, metric = Wait(wait[1]), wait[2]
	}
	err := o.parseMetric(metric)
	if o.Metric.IsCounted() {
		o.Service = callee
	}
	switch {
	case o.Metric.IsCounted() && callee == "":
		return fmt.Errorf("write %s(PROCESS).per_op", o.Metric)
	case o.Phase != "" && (o.Metric.IsCounted() || o.Metric == Startup || o.Metric == Recovery || o.Scope == Figure):
		return errors.New("that figure belongs to no phase; leave phase(...) out")
	case o.Scope == Figure && o.Metric != Value:
		return errors.New("a figure is one number; write figure(NAME) and its limit")
	case o.Wait != "" && (!o.OfLoad() || o.Scope == Process):
		return fmt.Errorf("%s is about a stream of the load; write step(NAME).%[1]s.p95", o.Wait)
	case o.Wait != "" && (metric == "" || err == nil && !o.Metric.IsLatency()):
		return fmt.Errorf("%s takes a percentile, mean or max, as in %[1]s.p95", o.Wait)
	case err != nil:
		return err
	}
	if !slices.Contains(metricsOf[o.Scope], o.Metric) {
		if o.Metric == PerTrace {
			return errors.New("per_trace counts spans; write span(NAME).per_trace")
		}
		return fmt.Errorf("%s(...) has no %s; it has %s", o.Scope, m[1], strings.Trim(fmt.Sprint(metricsOf[o.Scope]), "[]"))
	}
	if err := o.parseLimit(m[2], m[3]); err != nil {
		return err
	}
	if m[4] != "" || strings.HasSuffix(strings.ToLower(rest), "every") {
		err = o.parseEvery(m[4])
	}
	if err == nil && o.Scope == Scraped {
		err = o.checkScraped()
	}
	return err
}

func (o *Objective) parseScope(word, subject string) (err error) {
	o.Scope = Scope(word)
	if o.Scope == Run || metricsOf[o.Scope] == nil {
		return fmt.Errorf("%s(...) is unknown; write op(NAME), step(NAME), span(NAME), process(NAME), figure(NAME) or metric(NAME), "+
			"and before it if you like phase(NAME)", word)
	}
	if o.Scope == Scraped {
		return o.parseSeries(subject)
	}
	m := subjectForm.FindStringSubmatch(subject)
	if m == nil || m[1] == "" {
		return fmt.Errorf(`write %s(NAME), with NAME in double quotes if it holds a comma or a quote`, word)
	}
	if m[2] != "" && o.Scope != Span {
		return errors.New("only span(...) takes service=")
	}
	o.Name, err = unquote(m[1])
	if err == nil {
		o.Service, err = unquote(m[2])
	}
	return err
}

func unquote(s string) (string, error) {
	if !strings.HasPrefix(s, `"`) {
		return strings.Trim(s, "'"), nil
	}
	name, err := strconv.Unquote(s)
	if err != nil {
		return "", fmt.Errorf(`%s has a bad escape; write a backslash as \\`, s)
	}
	return name, nil
}

func (o *Objective) parseMetric(word string) error {
	switch word {
	case "median", "med":
		word = "p50"
	case "avg", "average":
		word = string(Mean)
	}
	if m := percentileForm.FindStringSubmatch(word); m != nil {
		return o.parsePercentile(m[1]+m[3], m[2]+m[4])
	}
	o.Metric = Metric(word)
	if slices.Contains(metricWords, word) || o.Metric.IsCounted() || slices.Contains(metricsOf[o.Scope], o.Metric) {
		return nil
	}
	if o.Scope == Scraped || strings.HasPrefix(word, string(Scraped)+"(") {
		return errors.New("end metric(...) with .max or .mean for a gauge, .per_op or .rate for a counter, " +
			"or .mean or a percentile such as .p99 for a histogram")
	}
	if near := text.Nearest(word, metricWords); near != "" {
		return fmt.Errorf("%q is no metric; did you mean %s?", word, near)
	}
	return fmt.Errorf("%q is no metric; write a percentile such as p99 or span(NAME).p99, or one of %s", word, strings.Join(metricWords, ", "))
}

func (o *Objective) parsePercentile(whole, decimals string) error {
	decimals = strings.TrimRight(decimals, "0")
	if len(decimals) > 4 {
		return errors.New("a percentile has at most four decimals")
	}
	ppm, err := strconv.Atoi(whole + (decimals + "0000")[:4])
	switch {
	case err != nil || ppm > stats.Million && decimals == "":
		return fmt.Errorf("p%s is above p100; did you mean p%s.%s?", whole, whole[:2], whole[2:])
	case ppm == 0 || ppm > stats.Million:
		return errors.New("a percentile lies above 0 and at most at 100")
	case ppm == stats.Million:
		o.Metric = Max
	default:
		o.Metric, o.PPM = Percentile, ppm
	}
	return nil
}

func (o *Objective) parseLimit(comparison, limit string) (err error) {
	if limit == "" {
		return errors.New("the limit is missing")
	}
	floor := strings.ContainsAny(comparison, ">≥")
	if o.isGiven() {
		o.In, o.Higher = unitOf(limit), floor
	}
	o.Limit, err = parseFigure(o.Unit(), limit)
	if err != nil {
		return err
	}
	o.Inclusive = comparison != "<" && comparison != ">"
	switch {
	case strings.Trim(comparison, "=") == "" && o.Limit != 0:
		return errors.New("a measurement is never exactly equal to a limit; write <= or >=")
	case o.Metric == Throughput && !floor:
		return errors.New("throughput takes a floor; write > or >=")
	case !o.IsFloor() && floor:
		return errors.New("state what is wanted, not what is feared; write < or <=")
	case !floor && o.Limit == 0 && !o.Inclusive:
		return errors.New("nothing is below zero, so it can never be met; write <= 0")
	case floor && o.Allows(0, 1), !floor && o.Unit() == Share && o.Allows(1, 1):
		return errors.New("it can never be missed, so it would check nothing")
	}
	return nil
}

// unitOf is the unit in which a limit is written.
func unitOf(limit string) Unit {
	if strings.HasSuffix(limit, "m") && !strings.Contains(limit, "/") { // as against M
		return Nanoseconds
	}
	for _, unit := range []Unit{Count, Share, PerSecond, Bytes, Nanoseconds, BytesPerSecond} {
		if _, err := parseFigure(unit, limit); err == nil {
			return unit
		}
	}
	return Count
}

func parseFigure(unit Unit, limit string) (float64, error) {
	switch unit {
	case Nanoseconds:
		d, err := units.ParseDuration(limit)
		return float64(d), err
	case Bytes:
		n, err := units.ParseSize(limit)
		return float64(n), err
	case Share:
		return units.ParseShare(limit)
	case PerSecond:
		return units.ParseRate(limit)
	case BytesPerSecond:
		return units.ParseSizeRate(limit)
	default:
		return units.ParseNumber(limit)
	}
}

const shortestWindow = 10 * time.Millisecond

func (o *Objective) parseEvery(length string) (err error) {
	if o.Metric == PerTrace || o.Metric == Recovery || o.Metric == Memory {
		return fmt.Errorf("%s is already the worst case, so it takes no window", o.Metric)
	}
	if o.Metric == Startup || o.Metric == MemoryGrowth || o.Scope == Figure {
		return errors.New("it is one figure for the whole run, so it takes no window")
	}
	if o.Metric.IsCounted() {
		return fmt.Errorf("%s are counted in a round of their own, so they take no window", o.Metric)
	}
	o.Every, err = units.ParseDuration(length)
	if err != nil {
		return fmt.Errorf("every: %w", err)
	}
	if o.Every < shortestWindow {
		return fmt.Errorf("every: a window is at least %s", shortestWindow)
	}
	return nil
}
