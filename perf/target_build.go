package perf

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/data"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario/field"
	"github.com/perfcage/perfcage/internal/text"
)

// problems finds every mistake that shows before the system is up, in the files that the load
// reads too. With filesMayAppear, a file that is absent is left for open to report.
func (l Load) problems(sys *System, filesMayAppear bool) []field.Error {
	b := l.check(sys, filesMayAppear)
	l.readData(b, b.Columns)
	return append(l.planProblems(), b.Problems...)
}

// open reads the load's files, logs in, connects, and returns the generator that performs it.
func (l Load) open(ctx context.Context, sys *System) (*load.Generator, error) {
	l = l.resolved()
	b := l.builder(sys)
	if l.readData(b, l.check(sys, true).Columns); len(b.Problems) > 0 {
		return nil, b.Problems
	}
	b.HideData()
	if err := b.Login(ctx, b.flow("load.login", l.Login), l.Timeout); err != nil {
		b.Close()
		return nil, fmt.Errorf("the login failed: %w", err)
	}
	t := b.Target(ctx, b.choices(ctx, l), l.Timeout)
	if len(b.Problems) > 0 {
		t.Close()
		return nil, b.Problems
	}
	return load.New(t), nil
}

// targetBuilder walks the public description of a target.
type targetBuilder struct {
	*target.Builder
	sys *System
}

func (l Load) builder(sys *System) targetBuilder {
	return targetBuilder{sys: sys, Builder: &target.Builder{
		System:  target.System{Lookup: sys.lookup, Path: sys.path, Secret: sys.secret},
		HasData: l.Data != "",
	}}
}

func (l Load) check(sys *System, filesMayAppear bool) targetBuilder {
	b := l.builder(sys)
	b.Checking, b.FilesMayAppear = true, filesMayAppear
	ctx := context.Background()
	_ = b.Login(ctx, b.flow("load.login", l.Login), 0) // sends nothing while checking
	b.choices(ctx, l)
	return b
}

func (l Load) readData(b targetBuilder, columns []string) {
	if path, ok := b.File("load.data", l.Data); ok {
		var err error
		if b.Data, err = data.Read(path, columns); err != nil {
			b.Problems.Add("load.data", "%v", err)
		}
	}
}

func (b targetBuilder) choices(ctx context.Context, l Load) []target.Choice {
	mix, mixed := l.Target.(Mix)
	switch {
	case !mixed:
		b.checkName("load.name", l.Name)
		return []target.Choice{b.choice(ctx, "load", Choice{Name: l.Name, Target: l.Target})}
	case len(mix) == 0:
		b.Problems.Add("load.mix", "is empty")
	case l.Name != "":
		b.Problems.Add("load.name", "the entries of a mix have their own names; drop this one")
	}
	var choices []target.Choice
	seen := map[string]bool{}
	for i, c := range mix {
		path := fmt.Sprintf("load.mix[%d]", i)
		if c.Name == "" {
			b.Problems.Add(path+".name", "each entry of a mix needs a name, for the report and for op(NAME)")
		} else if seen[c.Name] {
			b.Problems.Add(path+".name", "%q is already the name of another entry", c.Name)
		}
		seen[c.Name] = true
		b.checkName(path+".name", c.Name)
		if !(c.Weight >= 0 && c.Weight <= math.MaxInt32) {
			b.Problems.Add(path+".weight", "%v is not a weight; write a number above 0", c.Weight)
		}
		choices = append(choices, b.choice(ctx, path, c))
	}
	return choices
}

// checkName refuses what would not come back from samples.csv as it went in.
func (b targetBuilder) checkName(path, name string) {
	if name != text.Safe(name) || name != strings.TrimSpace(name) || len(name) > 200 {
		b.Problems.Add(path, "a name is one line of at most 200 bytes, with no space at either end")
	}
}

func (b targetBuilder) choice(ctx context.Context, path string, c Choice) target.Choice {
	built := target.Choice{Name: c.Name, Weight: cmp.Or(c.Weight, 1)}
	switch t := byValue(c.Target).(type) {
	case Request:
		built.Flow = b.Flow()
		b.step(built.Flow, path, FlowStep{Request: t})
	case Flow:
		if len(t) == 0 {
			b.Problems.Add(path+".flow", "has no steps")
		}
		built.Flow = b.flow(path+".flow", t)
	case Func:
		built.Other = b.function(t, nil)
	case Connect:
		built.Other = b.connect(ctx, path, t)
	case Mix:
		b.Problems.Add(path, "a mix cannot hold another mix")
	default:
		b.Problems.Add(path, "has nothing to send; give it one of http, grpc and flow, or the load a mix")
	}
	return built
}

// byValue makes &HTTP{...}, which the compiler accepts, mean HTTP{...}, and any nil a plain nil.
func byValue(t Target) Target {
	switch v := reflect.ValueOf(t); {
	case (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer:
		if pointee, ok := v.Elem().Interface().(Target); ok {
			return pointee
		}
	}
	return t
}

func (b targetBuilder) flow(path string, steps Flow) *target.Flow {
	f := b.Flow()
	for i, s := range steps {
		b.step(f, fmt.Sprintf("%s[%d]", path, i), s)
	}
	return f
}

func (b targetBuilder) step(f *target.Flow, path string, s FlowStep) {
	var request *target.Request
	switch r := byValue(s.Request).(type) {
	case HTTP:
		request = b.HTTP(path+".http", r.spec())
	case GRPC:
		request = b.GRPC(path+".grpc", r.spec())
	default:
		b.Problems.Add(path, "a step needs a request: http or grpc")
		return
	}
	captures := map[string]target.Capture{}
	for name, c := range s.Capture {
		captures[name] = target.Capture(c)
	}
	b.Add(f, path, request, target.Step{Capture: captures, Until: target.Match(s.Until), Every: s.Every})
}

func (h HTTP) spec() target.HTTP {
	return target.HTTP{URL: h.URL, Method: h.Method, Headers: h.Headers, Body: h.Body, BodyFile: h.BodyFile,
		HTTP2: h.HTTP2, TLS: (*target.TLS)(h.TLS), Expect: target.Match(h.Expect)}
}

func (g GRPC) spec() target.GRPC {
	return target.GRPC{Addr: g.Addr, Method: g.Method, Body: g.Body, Metadata: g.Metadata,
		Descriptors: g.Descriptors, TLS: (*target.TLS)(g.TLS), Expect: target.Match(g.Expect)}
}

func (b targetBuilder) connect(ctx context.Context, path string, connect Connect) load.Target {
	if b.Checking || len(b.Problems) > 0 {
		return nil
	}
	call, cleanup, err := connect(ctx, b.sys)
	if err != nil {
		b.Problems.Add(path, "connect: %v", err)
		return nil
	}
	if call == nil {
		b.Problems.Add(path, "connect returned no function")
	}
	return b.function(call, cleanup)
}

func (b targetBuilder) function(f Func, cleanup func()) load.Target {
	table, vars := b.Data, b.Vars()
	return load.Func(func(ctx context.Context, op load.Op) error {
		var row map[string]string
		if table != nil {
			row = make(map[string]string, len(table.Columns))
			for i, cell := range table.Row(op.Seq) {
				row[table.Columns[i]] = cell
			}
		}
		return f(ctx, Op{Seq: op.Seq, Traceparent: op.Traceparent(), Data: row, Vars: vars})
	}, cleanup)
}
