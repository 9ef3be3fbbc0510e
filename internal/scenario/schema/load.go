package schema

import "time"

// Load describes the operations that are driven at a system, and when.
//
// With a Rate the loop is open: operations fall due on a schedule whatever the system does, and
// latency runs from the due time. Without one the loop is closed: Concurrency callers each start
// an operation as soon as their last has ended.
//
// The texts of a Target may hold references to the system, such as ${api.addr}, and two kinds that
// change with each operation: ${data.COLUMN} from the Data file, and ${var.NAME} for a captured
// value. ${var.seq} is always the operation's sequence number. Each value is escaped for the place
// where it stands.
type Load struct {
	// Target is what one operation does.
	Target Target
	// Name names the operations in samples, spans and op(NAME) objectives. A Mix names its own.
	Name string

	// Rate is the number of operations due each second. Zero makes a closed loop.
	Rate float64
	// RampTo, if set, moves the rate in a straight line from Rate to this over the measurement.
	RampTo float64
	// Phases are several rates, or several concurrencies, in turn. They take the place of Duration and RampTo.
	Phases []Phase
	// Arrival spaces the operations of an open loop. The default is ConstantArrival.
	Arrival Arrival
	// Seed chooses the gaps of PoissonArrival, and the values of ${gen.int(...)} and ${gen.choice(...)}.
	Seed uint64
	// Concurrency is the most operations in flight. The default is 1 in a closed loop and 1,024
	// at a rate.
	Concurrency int

	// Connections is how many HTTP/2 or gRPC connections to a server the operations are spread over.
	// By default each of the Users has its own, and without users there are up to eight.
	Connections int
	// Warmup is how long load runs before the measurement starts.
	Warmup time.Duration
	// Duration is how long operations are started for. Set either this or Count.
	Duration time.Duration
	// Count is how many operations are measured.
	Count int
	// Timeout bounds one operation, all the steps of a Flow together. It is also how long an
	// operation waits for a free slot before it is given up as unsent. The default is 30s,
	// and for a [Command] or a [Tool] 10 min.
	Timeout time.Duration

	// Login runs once, before the warm-up. Every operation can use the values that it captures.
	Login Flow
	// Data is the path of a CSV or JSON file. Each operation takes the next row, and the
	// rows start again after the last.
	Data string
	// Users, if set, gives each operation to one of a number of users.
	Users *Users
}

// Phase is a part of a [Load]. One with no Rate or Concurrency goes on as the one before it ended.
type Phase struct {
	Name     string // for phase(NAME) objectives
	Duration time.Duration
	// Rate, RampTo and Concurrency are as in [Load].
	Rate, RampTo float64
	Concurrency  int
}

// Users are visitors who each have their own connections, cookies, captured values and row of data, and who do
// one thing at a time. At a Rate, the wait for a free user is part of an operation's latency.
type Users struct {
	// Count defaults to the Concurrency in a closed loop, and to the rows of Data at a Rate.
	Count int
	// Data is the path of a file, as in [Load]. A user's row is ${data.COLUMN}, in Login and in the Target.
	Data string
	// Login runs for each user before the warm-up, and again when a request is refused with 401 or
	// UNAUTHENTICATED; that request is then sent once more. It is not measured.
	Login Flow
	// Every, if set, is the longest that a user goes without logging in again.
	Every time.Duration
}

// Arrival is the way in which the operations of an open loop are spaced.
type Arrival string

const (
	// ConstantArrival spaces operations evenly.
	ConstantArrival Arrival = "constant"
	// PoissonArrival spaces them at random, as independent users do.
	PoissonArrival Arrival = "poisson"
)
