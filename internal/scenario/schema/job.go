package schema

// Command is a program that each operation runs to its end, under the cap. Its time is the latency, and all that it
// starts counts in the CPU and the memory. Among the processes it goes by the name load.
type Command struct {
	Command []string
	// Env, Dir and User are as in [Process].
	Env  map[string]string
	Dir  string
	User string
	// Expect is what a run must give to succeed. Its Status is the exit status, by default 0. JSON paths
	// read the standard output, and texts both outputs. Standard output that nothing reads is dropped.
	Expect Match
}

// Tool is a load generator or a benchmark of your own. It runs once in each round, and its figures are
// what figure(NAME) selects. Among the processes it goes by the name load.
type Tool struct {
	Command []string
	// Env, Dir and User are as in [Process].
	Env  map[string]string
	Dir  string
	User string
	// Capped puts it under the cap, and has each side of a comparison run its own, as suits a benchmark.
	// Otherwise both sides are loaded by the one in the work tree.
	Capped bool
	// Expect is as in [Command]. FailsOn is a regular expression that its output must not match, for a tool that exits 0
	// though its requests have failed. By default it is what the common tools then print.
	Expect  Match
	FailsOn string
	// File is the path of one that it writes, to be read in place of its output.
	File string
	// Figures says where they are, by name. With none, the output must be in the Go benchmark format.
	Figures map[string]Figure
}

// Figure is a number that a [Tool] gives. Set one of Regexp and JSON.
type Figure struct {
	// Regexp gives the first group, or else the whole, of its last match.
	Regexp string
	// JSON is a path, such as "metrics.latency.p95".
	JSON string
	// File replaces the tool's.
	File string
	// Unit is that of the number, such as "ms", "KB" or "/s". A time or a size may also bring its own.
	Unit string
	// Better is Lower by default. What looks like a rate must say.
	Better Direction
}

// Direction is the way in which a [Figure] improves.
type Direction string

const (
	// Lower is better, as of a time.
	Lower Direction = "lower"
	// Higher is better, as of a throughput.
	Higher Direction = "higher"
)

func (c Command) plain() Target { return c }
func (t Tool) plain() Target    { return t }
