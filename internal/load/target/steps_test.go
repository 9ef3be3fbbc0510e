package target

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
)

func found(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/" {
		http.NotFound(w, r)
	}
}

func TestStepsAddUpToTheOperationAndThinkingIsInNeither(t *testing.T) {
	const think = 50 * time.Microsecond
	op, parts, told := serve(t, found).measure(Flow{{Name: "look", Request: HTTP{URL: root}, Think: think}, {Request: HTTP{URL: root}}}, time.Minute)
	if told != "step look ok, step 2 ok" {
		t.Fatal(told)
	}
	look, pause, second := parts[0], parts[1], parts[2]
	if op.Paused < think || pause.Done-pause.Due != op.Paused || look.Due != op.Due || second.Due != look.Done+op.Paused || second.Done > op.Done+op.Paused {
		t.Errorf("%+v has the parts %+v", op, parts)
	}
}

func TestAFailedStepIsNamedAndIsTheLast(t *testing.T) {
	flow := Flow{{Request: HTTP{URL: root}}, {Name: "pay", Request: HTTP{URL: root + "pay"}, Think: time.Hour}, {Request: HTTP{URL: root}}}
	op, _, told := serve(t, found).measure(Mix{{Name: "buy", Target: flow}}, time.Minute)
	if op.Error != "step pay: status 404" || told != "step buy/1 ok, step pay failed" {
		t.Errorf("%q: %s", op.Error, told)
	}
}

func TestThinkingFollowsTheSeedWithinItsRange(t *testing.T) {
	draws := func(seed uint64) (all []time.Duration) {
		think := (&builder{generators: generators{seed: seed}}).think("step", FlowStep{Think: time.Second, ThinkUpTo: 2 * time.Second})
		for seq := range uint64(200) {
			all = append(all, think(seq))
		}
		return all
	}
	one := draws(1)
	if least, most := slices.Min(one), slices.Max(one); least < time.Second || most > 2*time.Second || most-least < 900*time.Millisecond ||
		!slices.Equal(one, draws(1)) || slices.Equal(one, draws(2)) {
		t.Errorf("from %v to %v", least, most)
	}
}

func TestAnUnsentOperationCountsAgainstItsFirstStepAndMessage(t *testing.T) {
	s := serve(t, found)
	target, err := s.open(Workload{Target: Flow{{Name: "feed", Request: HTTP{URL: root, Stream: &Stream{}}}, {Request: HTTP{URL: root}}}})
	if err != nil {
		t.Fatal(err)
	}
	if name, parts := target.(load.Stepper).FirstParts(0); name != "feed" || !slices.Equal(parts, []artifacts.Part{artifacts.Step, artifacts.FirstMessage}) {
		t.Error(name, parts)
	}
}
