package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/perfcage/perfcage/analyze"
)

// An incident is a row of CASES.tsv: a file of real traces, and the service at fault, if any.
type incident struct{ file, fault, service string }

// readIncidents returns the base, which is the first file without a fault, and the others.
func readIncidents(dir string) (base string, all []incident, err error) {
	f, err := os.Open(filepath.Join(dir, "CASES.tsv"))
	if err != nil {
		return "", nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	in := csv.NewReader(f)
	in.Comma = '\t'
	rows, err := in.ReadAll()
	if err != nil || len(rows) < 3 || len(rows[0]) < 3 {
		return "", nil, errors.Join(err, fmt.Errorf("%s must list a file, its fault and its service on each line", f.Name()))
	}
	for _, row := range rows[1:] {
		if path := filepath.Join(dir, row[0]); row[2] == "" && base == "" {
			base = path
		} else {
			all = append(all, incident{path, row[1], row[2]})
		}
	}
	return base, all, nil
}

// score is right if the first cause has the service at fault, or if there is neither.
func (c incident) score(ctx context.Context, base string) (outcome, error) {
	r, err := analyze.Spans(ctx, []string{c.file}, analyze.SpanOptions{Base: []string{base}})
	if err != nil {
		return outcome{}, err
	}
	first := append(r.Causes, analyze.Cause{Text: "no cause was found"})[0]
	if first.Service == c.service {
		return outcome{group: c.fault}, nil
	}
	return outcome{c.fault, fmt.Sprintf("%s against %s: want %q, but %s", filepath.Base(c.file), filepath.Base(base), c.service, first.Text)}, nil
}

// incidents scores each file against the base or, with everyBase, against each other file without a fault.
func incidents(ctx context.Context, dir string, everyBase bool) error {
	base, all, err := readIncidents(dir)
	if err != nil {
		return err
	}
	bases := []string{base}
	for _, c := range all {
		if everyBase && c.service == "" {
			bases = append(bases, c.file)
		}
	}
	var outcomes [2][]outcome // of faults, then of controls
	for _, base := range bases {
		for _, c := range all {
			if c.file == base {
				continue
			}
			o, err := c.score(ctx, base)
			if err != nil {
				return err
			}
			outcomes[count(c.service == "")] = append(outcomes[count(c.service == "")], o)
		}
	}
	named, quiet := tabulate("service named first", outcomes[0]), tabulate("nothing named", outcomes[1])
	if 21*named < 19*len(outcomes[0]) || 8*quiet < 7*len(outcomes[1]) {
		return errMissed
	}
	return nil
}
