package slo

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text/promql"
)

// parseSeries gives Name the selector's one spelling, so that a gate, an SLO and an accepted cost can be matched.
func (o *Objective) parseSeries(subject string) error {
	selector, err := promql.Parse(subject)
	o.Name = selector.String()
	return err
}

// ownUnit is the one that a series' name and the metric give its figure.
func (o Objective) ownUnit() Unit {
	switch name, _, _ := strings.Cut(o.Name, "{"); {
	case promql.TimeUnit(name) > 0:
		return Nanoseconds
	case promql.InBytes(name) && o.Metric == Rate:
		return BytesPerSecond
	case promql.InBytes(name):
		return Bytes
	case o.Metric == Rate:
		return PerSecond
	}
	return Count
}

// checkScraped refuses a limit or a window that the series cannot be held to.
func (o *Objective) checkScraped() error {
	name, _, _ := strings.Cut(o.Name, "{")
	if o.In == Count && o.ownUnit() == PerSecond { // so that a multiplier and a search treat it as a rate
		o.In = PerSecond
	}
	switch perSecond := o.In == PerSecond || o.In == BytesPerSecond; {
	case o.In == Nanoseconds && promql.TimeUnit(name) == 0:
		return fmt.Errorf("%s does not end in a unit of time, such as _seconds; write the limit as a plain number",
			name)
	case (o.In == Bytes || o.In == BytesPerSecond) && !promql.InBytes(name):
		return fmt.Errorf("%s does not end in _bytes; write the limit as a plain number", name)
	case perSecond && o.Metric != Rate:
		return errors.New("only rate is counted by the second; write rate, or a limit with no time in it")
	case o.Every > 0 && o.Every < time.Second:
		return errors.New("every: metrics are scraped once a second, so a window is at least 1s")
	}
	return nil
}
