package target

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/load"
)

// club gives each login a cookie and a token, and ends a session after some visits.
type club struct {
	mu     sync.Mutex
	visits int
	left   map[string]int
	log    []string
}

func (c *club) serve(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	name := r.FormValue("name")
	if r.URL.Path == "/login" {
		session := fmt.Sprintf("%s-session-%d", name, len(c.left))
		c.left[session], c.log = c.visits, append(c.log, "+"+name)
		http.SetCookie(w, &http.Cookie{Name: "id", Value: session})
		_, _ = fmt.Fprintf(w, `{"ticket":"for-%s"}`, session)
		return
	}
	cookie, err := r.Cookie("id")
	if err != nil || c.left[cookie.Value] == 0 || !strings.HasPrefix(cookie.Value, name) || r.FormValue("ticket") != "for-"+cookie.Value {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	c.left[cookie.Value]--
	c.log = append(c.log, name)
}

func openClub(t *testing.T, visits int, users Users) (*site, *club, Workload) {
	c := &club{visits: visits, left: map[string]int{}}
	s := serve(t, c.serve)
	s.write("users.csv", "name\nann\nbob\n")
	users.Data = "users.csv"
	users.Login = Flow{{Request: HTTP{URL: root + "login", Form: []Field{{Name: "name", Value: "${data.name}"}}}, Capture: map[string]Capture{"ticket": {JSON: "ticket"}}}}
	return s, c, Workload{Users: &users, Target: HTTP{URL: root + "?name=${data.name}&ticket=${var.ticket}"}}
}

func TestUsersTakeTurnsWithTheirOwnSessions(t *testing.T) {
	s, c, w := openClub(t, 2, Users{})
	err := s.send(w, 6)
	if got := strings.Join(c.log[2:], " "); err != nil || got != "ann bob ann bob +ann ann +bob bob" {
		t.Errorf("got %s, %v", got, err)
	}
	if !slices.Contains(s.secrets, "ann-session-2") || !slices.Contains(s.secrets, "for-bob-session-3") {
		t.Errorf("secrets: %q", s.secrets)
	}
}

func TestLoggingInAgainKeepsTheOperationsRow(t *testing.T) {
	var sent []string
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			sent = append(sent, r.URL.Path)
			if len(sent) == 2 {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}
	})
	s.write("items.csv", "item\na\nb\n")
	users := &Users{Count: 1, Login: Flow{{Request: HTTP{URL: root + "login"}}}}
	err := s.send(Workload{Users: users, Data: "items.csv", Target: HTTP{URL: root + "${data.item}"}}, 2)
	if got := strings.Join(sent, " "); err != nil || got != "/a /b /b" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUserLogsInOnceForEachRefusal(t *testing.T) {
	s, c, w := openClub(t, 0, Users{Count: 1})
	if err := s.send(w, 1); fmt.Sprint(err) != "status 401" || len(c.log) != 2 {
		t.Errorf("got %v, %v", c.log, err)
	}
}

func TestUsersLogInAgainAfterTheirPeriodAndOffTheClock(t *testing.T) {
	for every, want := range map[time.Duration]string{time.Nanosecond: "+ann +ann ann", time.Hour: "+ann ann"} {
		s, c, w := openClub(t, 9, Users{Count: 1, Every: every})
		target, err := s.open(w)
		if err != nil {
			t.Fatal(err)
		}
		caller := target.NewCaller()
		err = caller.Call(t.Context(), load.Op{Deadline: time.Now().Add(time.Minute)})
		caller.Close()
		s.settle()
		paused := caller.(load.Pauser).Unmeasured()
		if got := strings.Join(c.log, " "); err != nil || got != want || (paused > 0) != (every < time.Hour) {
			t.Errorf("every %v: got %s, %v unmeasured, %v", every, got, paused, err)
		}
	}
}

func TestFailedLoginNamesItsUser(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/2" {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	err := s.send(Workload{Users: &Users{Count: 5, Login: Flow{{Request: HTTP{URL: root + "${var.seq}"}}}}, Target: HTTP{URL: root}}, 0)
	if fmt.Sprint(err) != "the login of user 3 of 5 failed: status 403" {
		t.Error(err)
	}
}

func TestEachOperationOfAUserLeavesOneOfEachFirstPart(t *testing.T) {
	const lost = "step feed failed, first feed failed"
	for name, c := range map[string]struct {
		logins, refusals int32 // how many the server allows, and gives
		every, timeout   time.Duration
		arrange          func(*mix)
		want             string
	}{
		"refused once":           {2, 1, 0, time.Minute, func(*mix) {}, "first feed ok, step feed ok"},
		"refused twice":          {2, 2, 0, time.Minute, func(*mix) {}, "first feed failed, step feed failed"},
		"the second login fails": {1, 1, 0, time.Minute, func(*mix) {}, "first feed failed, step feed failed"},
		"a periodic login fails": {1, 0, time.Nanosecond, time.Minute, func(*mix) {}, lost},
		"no user is free":        {1, 0, 0, time.Millisecond, func(m *mix) { <-m.users.free }, strings.ReplaceAll(lost, "failed", "timed_out")},
	} {
		var logins, visits atomic.Int32
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if login := r.URL.Path == "/login"; login && logins.Add(1) > c.logins || !login && visits.Add(1) <= c.refusals {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprintln(w, "news")
		})
		w := Workload{
			Users:  &Users{Count: 1, Every: c.every, Login: Flow{{Request: HTTP{URL: root + "login"}}}},
			Target: Flow{{Name: "feed", Request: HTTP{URL: root, Stream: &Stream{Messages: 1}}}},
		}
		if _, _, told := s.measureWorkload(w, c.timeout, c.arrange); told != c.want {
			t.Errorf("%s: %s, want %s", name, told, c.want)
		}
	}
}

func TestLoggingInAgainCannotHideAServiceThatLosesLogins(t *testing.T) {
	for operations, want := range map[uint64]error{1 + mostLostLogins: nil, 2 + mostLostLogins: errLostLogin} {
		s, _, w := openClub(t, 1, Users{Count: 1})
		if err := s.send(w, operations); !errors.Is(err, want) {
			t.Errorf("%d operations gave %v", operations, err)
		}
	}
}
