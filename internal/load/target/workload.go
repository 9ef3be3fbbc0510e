package target

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/data"
	"github.com/perfcage/perfcage/internal/scenario/field"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Workload is a load, for what it sends. When it sends is the business of a [load.Plan].
type Workload schema.Load

// NewWorkload puts the load's targets in their plain form, and shares nothing with it that a plan changes.
func NewWorkload(l schema.Load) Workload {
	l.Target = schema.Plain(l.Target)
	l.Login = schema.Plain(l.Login).(schema.Flow)
	if l.Users != nil {
		l.Users = new(*l.Users)
		l.Users.Login = schema.Plain(l.Users.Login).(schema.Flow)
	}
	return Workload(l)
}

// DataFile is the one file that ${data...} reads, and the key that names it.
func (w Workload) DataFile() (source, key string) {
	if w.Users != nil && w.Users.Data != "" {
		return w.Users.Data, "load.users.data"
	}
	return w.Data, "load.data"
}

// A protocol is one kind of request. The request that it builds has a transport, which makes a
// sender for each caller; flows, captures and matches are the same for all.
type protocol interface {
	// describe is for run.json, so it leaves secrets out.
	describe() string
	// bodies is what it sends, as written. path resolves a file's name.
	bodies(path func(string) string) []string
	build(b *builder, path string) *request
}

func protocolOf(r schema.Request) protocol {
	switch r := r.(type) {
	case schema.HTTP:
		return httpSpec(r)
	case schema.GRPC:
		return grpcSpec(r)
	case schema.WebSocket:
		return webSocketSpec(r)
	}
	return nil
}

// Describe says in a few words what a checked workload sends.
func (w Workload) Describe() string { return describe(w.Target) }

func describe(t schema.Target) string {
	switch t := t.(type) {
	case schema.Request:
		return protocolOf(t).describe()
	case schema.Command:
		return describeProgram(t.Command)
	case schema.Tool:
		return describeProgram(t.Command)
	case schema.Flow:
		if len(t) == 1 {
			return describe(t[0].Request)
		}
		return fmt.Sprintf("a flow of %d requests", len(t))
	case schema.Mix:
		if len(t) == 1 {
			return describe(t[0].Target)
		}
		return fmt.Sprintf("a mix of %d kinds of operation", len(t))
	}
	return "a Go function"
}

func describeProgram(words []string) string {
	public, _ := redact.Command(words)
	return text.Shell(public...)
}

// Kind is empty unless the load is a program.
func (w Workload) Kind() artifacts.LoadKind {
	switch w.Target.(type) {
	case schema.Command:
		return artifacts.CommandLoad
	case schema.Tool:
		return artifacts.ToolLoad
	}
	return ""
}

// Names is those of the named operations.
func (w Workload) Names() (names []string) {
	if w.Name != "" {
		return []string{w.Name}
	}
	mix, _ := w.Target.(schema.Mix)
	for _, c := range mix {
		names = append(names, c.Name)
	}
	return names
}

// Checked is what can be known of a workload before the system is up.
type Checked struct {
	Problems    field.Errors
	Columns     []string // of the data file, that it uses
	Addresses   []string // that it sends to
	Measured    []string // those that are not the login's
	Data        string   // a digest of the data that it uses; empty if none was read
	Users       int      // 0 if there are none, or their file has not been read
	Steps       []string // the names of the measured steps
	Streams     []string // those of the steps that may be streams
	Files       []string // whose content it sends
	Hidden      []string // the columns that are secrets
	Rows        int      // of its data; 0 if none was read
	Multiplexes bool     // it sends by HTTP/2 or gRPC
}

// Check finds the mistakes in a workload and in the files that it reads, and sends nothing. With
// filesMayAppear, a file that is absent is left for Open to report.
func (w Workload) Check(sys System, filesMayAppear bool) Checked {
	file, _ := w.DataFile()
	b, ctx := &builder{system: sys, hasData: file != "", checking: true, filesMayAppear: filesMayAppear}, context.Background()
	_ = b.logIn(ctx, b.flow(w.Login, indexed("load.login")), 0)
	b.userPool(w)
	defer b.shared.close()
	login := len(b.addresses)
	steps, streams := stepNames(b.choices(ctx, w))
	b.readData(w, b.columns)
	b.hideData()
	checked := Checked{Problems: b.problems, Columns: b.columns, Addresses: b.addresses, Measured: b.addresses[login:], Data: digest(b.data),
		Users: b.userCount(w), Steps: steps, Streams: streams, Files: b.files, Hidden: b.hidden, Multiplexes: b.multiplexes}
	if b.data != nil {
		checked.Rows = b.data.Len()
	}
	if checked.Users > 0 && w.Connections == 0 && !w.usersOwnConnections(checked.Users) {
		sys.Warn(fmt.Sprintf("%s users are too many for each to have a connection here, so they share; set load.connections to say over how many", units.Count(checked.Users)))
	}
	return checked
}

// Open reads the workload's files, logs in and connects. columns is what Check found.
func (w Workload) Open(ctx context.Context, sys System, columns []string, timeout time.Duration) (load.Target, error) {
	if w.Kind() != "" {
		return w.openProgram(sys)
	}
	t, err := w.open(ctx, sys, columns, timeout, nil)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (w Workload) open(ctx context.Context, sys System, columns []string, timeout time.Duration, shown *transcript) (*mix, error) {
	file, _ := w.DataFile()
	b := &builder{system: sys, hasData: file != "", generators: generators{seed: sys.Seed}}
	b.shared.failures.warn, b.shared.transcript = sys.Warn, shown
	b.shared.failures.faults = sys.Faults
	b.shared.lanes = make([]connections, cmp.Or(w.Connections, defaultLanes))
	b.readData(w, columns)
	if len(b.problems) > 0 {
		return nil, b.problems
	}
	b.hideData()
	if err := b.logIn(ctx, b.flow(w.Login, indexed("load.login")), timeout); err != nil {
		b.shared.close()
		return nil, fmt.Errorf("the login failed: %w", err)
	}
	users := b.userPool(w)
	t := b.mix(ctx, b.choices(ctx, w), timeout)
	if sys.RanOut != nil && w.Data != "" && b.data.Len() > 1 {
		t.rows, t.ranOut = uint64(b.data.Len()), sys.RanOut
	}
	if users != nil && len(b.problems) == 0 {
		b.prepare(ctx, users.login, timeout)
	}
	if len(b.problems) > 0 {
		t.Close()
		return nil, b.problems
	}
	if users != nil {
		t.users, users.count, users.timeout = users, b.userCount(w), timeout
		if err := t.gather(ctx, b.system.Owns, w.usersOwnConnections(users.count)); err != nil {
			t.Close()
			return nil, err
		}
	}
	return t, nil
}

func indexed(path string) func(int) string {
	return func(i int) string { return fmt.Sprintf("%s[%d]", path, i) }
}

func (b *builder) readData(w Workload, columns []string) {
	source, key := w.DataFile()
	if path, ok := b.file(key, source); ok {
		var err error
		b.data, err = data.Read(path, columns)
		if b.problems.Check(key, err) && b.data.Warning != "" {
			// The file goes by its name as written, since a variable's value must not be stored.
			b.system.Warn(strings.ReplaceAll(b.data.Warning, path, source))
		}
	}
}

func (b *builder) choices(ctx context.Context, w Workload) (choices []choice) {
	mix, mixed := w.Target.(schema.Mix)
	switch {
	case w.Kind() != "":
		b.program(w)
		return nil
	case !mixed:
		return []choice{b.choice(ctx, "load", schema.Choice{Name: w.Name, Target: w.Target})}
	case len(mix) == 0:
		b.problems.Add("load.mix", "is empty")
	case w.Name != "":
		b.problems.Add("load.name", "the entries of a mix have their own names; drop this one")
	}
	for i, c := range mix {
		path := indexed("load.mix")(i)
		if c.Name == "" {
			b.problems.Add(path+".name", "each entry of a mix needs a name, for the report and for op(NAME)")
		} else if slices.ContainsFunc(mix[:i], func(earlier schema.Choice) bool { return earlier.Name == c.Name }) {
			b.problems.Add(path+".name", "%q is already the name of another entry", c.Name)
		}
		choices = append(choices, b.choice(ctx, path, c))
	}
	return choices
}

func (b *builder) choice(ctx context.Context, path string, c schema.Choice) choice {
	b.checkName(path, c.Name)
	if !(c.Weight >= 0 && c.Weight <= math.MaxInt32) {
		b.problems.Add(path+".weight", "%v is not a weight; write a number above 0", c.Weight)
	}
	built := choice{name: c.Name, weight: cmp.Or(c.Weight, 1)}
	switch o := c.Target.(type) {
	case schema.Request:
		built.flow = b.flow(schema.Flow{{Request: o}}, func(int) string { return path })
	case schema.Flow:
		if len(o) == 0 {
			b.problems.Add(path+".flow", "has no steps")
		}
		built.flow = b.flow(o, indexed(path+".flow"))
	case schema.Connect:
		if b.hasUsers {
			b.problems.Add(path, "users make requests, and a Go function cannot be one; give it Login and Data in place of Users")
		} else if !b.checking && len(b.problems) == 0 {
			built.other = b.function(ctx, path, o)
		}
	case schema.Mix, schema.Command, schema.Tool:
		b.problems.Add(path, "a mix cannot hold another mix, a command or a tool")
	default:
		b.problems.Add(path, "has nothing to send; give it one of http, grpc, websocket and flow, or the load a mix, a command or a tool")
	}
	if built.flow != nil {
		built.flow.nameSteps(c.Name, path != "load")
	}
	return built
}

// checkName refuses one that would not come back from samples.csv as it went in.
func (b *builder) checkName(path, name string) {
	if name != text.Safe(name) || name != strings.TrimSpace(name) || len(name) > 200 {
		b.problems.Add(path+".name", "a name is one line of at most 200 bytes, with no space at either end")
	}
}

func (b *builder) function(ctx context.Context, path string, connect schema.Connect) load.Target {
	call, cleanup, err := connect(ctx, schema.NewSystem(b.system.Lookup))
	if err != nil {
		b.problems.Add(path, "connect: %v", err)
		return nil
	}
	if call == nil {
		b.problems.Add(path, "connect returned no function")
	}
	table, vars := b.data, b.login
	return load.Func(func(ctx context.Context, op load.Op) error {
		var row map[string]string
		if table != nil {
			row = make(map[string]string, len(table.Columns))
			var few [32]string // on the stack
			for i, cell := range table.Row(op.Seq, few[:]) {
				row[table.Columns[i]] = cell
			}
		}
		return call(ctx, schema.Op{Seq: op.Seq, Traceparent: op.Traceparent(), Data: row, Vars: vars})
	}, cleanup)
}
