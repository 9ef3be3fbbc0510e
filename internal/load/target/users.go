package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfcage/perfcage/internal/load"
)

const (
	// MaxUsers bounds Users.Count, and the rows that stand in for it.
	MaxUsers = 100_000
	// loginsAtOnce is few, since checking a password is meant to be slow and the system is capped.
	loginsAtOnce = 4
)

// user is one visitor. It belongs to the caller that took it from the pool.
type user struct {
	index     uint64
	own       *connections // nil if it uses its caller's
	jar       jar
	vars      []string  // what its login captures
	renew     time.Time // when it logs in again, if there is a period
	loggingIn bool
	// Of its present login: when it began, and how many requests it has served.
	since  time.Time
	served int
	lost   int // logins that ended too soon to have expired
}

// userPool is a built Users.
type userPool struct {
	login       *flow
	every       time.Duration
	count       int
	ownRows     bool          // each user has a row of data, in place of each operation
	timeout     time.Duration // of one login
	hide        func(string)
	relogin     func()
	connections []connections // one for each user, or none
	free        chan *user    // a queue, so that all take turns
}

// userPool builds the users' login, whose captures every later flow can use. It is nil without users.
func (b *builder) userPool(w Workload) *userPool {
	spec := w.Users
	if spec == nil {
		return nil
	}
	switch {
	case spec.Count < 0 || spec.Count > MaxUsers:
		b.problems.Add("load.users.count", "%d is outside 1 to 100,000", spec.Count)
	case spec.Count == 0 && spec.Data == "":
		b.problems.Add("load.users.count", "at a fixed rate, say how many users there are, or give them data")
	}
	if spec.Data != "" && w.Data != "" {
		b.problems.Add("load.users.data", "and load.data would both be ${data...}; keep one")
	}
	if spec.Every < 0 || spec.Every > 0 && len(spec.Login) == 0 {
		b.problems.Add("load.users.every", "is the time between a user's logins, so it needs a login and must be above 0")
	}
	b.hasUsers = true
	c := &userPool{
		login:   b.flow(spec.Login, indexed("load.users.login")),
		every:   spec.Every,
		ownRows: spec.Data != "",
		hide:    b.hideToken,
		relogin: b.system.Relogin,
	}
	b.userVars = c.login.vars
	return c
}

// userCount is 0 without users, and while the file whose rows they are has not been read.
func (b *builder) userCount(w Workload) int {
	switch {
	case w.Users == nil:
		return 0
	case w.Users.Data != "" && b.data != nil:
		return cmp.Or(w.Users.Count, min(b.data.Len(), MaxUsers))
	}
	return w.Users.Count
}

// gather makes the users and logs each in.
func (m *mix) gather(ctx context.Context, owns func(uint64) bool, ownConnections bool) error {
	pool := m.users
	pool.free = make(chan *user, pool.count)
	var users []user
	for index := range uint64(pool.count) {
		if owns == nil || owns(index) {
			users = append(users, user{index: index, vars: make([]string, len(pool.login.vars))})
		}
	}
	if ownConnections {
		pool.connections = make([]connections, len(users))
	}
	for i := range pool.connections {
		users[i].own = &pool.connections[i]
	}
	var taken atomic.Int64
	var group errgroup.Group // without a context, whose end would close the users' connections
	for range loginsAtOnce {
		group.Go(func() error {
			c := m.NewCaller().(*caller)
			defer c.Close()
			for i := taken.Add(1) - 1; i < int64(len(users)); i = taken.Add(1) - 1 {
				c.user = &users[i]
				if err := c.logInUser(ctx); err != nil {
					taken.Store(int64(len(users)))
					return fmt.Errorf("the login of user %d of %d failed: %w", users[i].index+1, pool.count, err)
				}
				// Spread over the second half of the first period, so that they do not all come back at once.
				c.user.renew = c.user.renew.Add(-pool.every / 2 / time.Duration(len(users)) * time.Duration(i))
			}
			return nil
		})
	}
	err := group.Wait()
	for i := range users {
		pool.free <- &users[i]
	}
	return err
}

// logInUser starts the user's session afresh.
func (c *caller) logInUser(ctx context.Context) error {
	pool, u, start, operation := c.mix.users, c.user, time.Now(), c.values
	u.jar, u.loggingIn, c.values.Vars = jar{}, true, nil
	c.values.Row = nil // or the login's row would overwrite the operation's
	err := c.perform(ctx, &load.Op{Seq: u.index, Deadline: start.Add(pool.timeout)}, pool.login)
	if err == nil {
		copy(u.vars, c.values.Vars)
		copy(operation.Vars, u.vars)
		for _, value := range u.vars {
			pool.hide(value)
		}
		u.renew, u.since, u.served = start.Add(pool.every), start, 0
	}
	u.loggingIn, c.values = false, operation
	return err
}

// logInAgain stops the clock of the operation in hand meanwhile.
func (c *caller) logInAgain(ctx context.Context, op *load.Op) error {
	var err error
	c.offTheClock(op, func() { err = c.logInUser(ctx) })
	if err != nil {
		return fmt.Errorf("logging in again: %w", err)
	}
	return nil
}

var errNoUser = errors.New("no free user; raise users.count")

// visit performs f as the user who has been free longest.
func (c *caller) visit(ctx context.Context, op *load.Op, f *flow) error {
	pool := c.mix.users
	select {
	case c.user = <-pool.free:
	default:
		select {
		case c.user = <-pool.free:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Until(op.Deadline)):
			return c.neverBegan(op, errNoUser)
		}
	}
	defer func() { pool.free <- c.user }()
	if pool.every > 0 && time.Now().After(c.user.renew) {
		if err := c.logInAgain(ctx, op); err != nil {
			return c.neverBegan(op, err)
		}
	}
	c.values.Vars = slices.Grow(c.values.Vars[:0], len(f.vars))[:len(f.vars)]
	copy(c.values.Vars, c.user.vars)
	err := c.perform(ctx, op, f)
	copy(c.user.vars, c.values.Vars) // a step may have captured a newer token
	return err
}

// neverBegan gives err to the parts that waited with the operation, or their figures would hold only the lucky ones.
func (c *caller) neverBegan(op *load.Op, err error) error {
	name, parts := c.mix.FirstParts(op.Seq)
	for _, part := range parts {
		op.Record(part, name, c.stepStart, op.Now(), err)
	}
	return err
}

// mayLogInAgain reports whether err says that the session of a user with a login has ended.
func (c *caller) mayLogInAgain(err error, s *step) bool {
	return err != nil && !c.retrying && c.user != nil && !c.user.loggingIn && len(c.mix.users.login.steps) > 0 &&
		c.reply.status == s.statuses.loggedOut && !slices.Contains(s.expect.status, c.reply.status)
}

// A login that is turned away this soon, or after one request, has not expired: the service has lost it.
// So does a restart, which is why each user may lose a few.
const (
	shortestLogin  = 500 * time.Millisecond
	mostLostLogins = 2
)

var errLostLogin = errors.New("the service keeps losing its users' logins; if they expire that soon, set users.every")

// turnedAway counts an unexpected 401. Its error is for one that fails the operation.
func (c *caller) turnedAway() error {
	if c.mix.users.relogin != nil {
		c.mix.users.relogin()
	}
	u := c.user
	if u.served > 1 && time.Since(u.since) >= shortestLogin {
		u.lost = max(0, u.lost-1)
		return nil
	}
	if u.lost++; u.lost > mostLostLogins {
		return errLostLogin
	}
	return nil
}
