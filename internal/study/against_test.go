package study

import "testing"

func TestASuitesFalseAlarmsStayWithinOnePercent(t *testing.T) {
	sum := 0.0
	for k := range int64(100_000) {
		sum += falseAlarmShare(k + 1)
	}
	if sum > 0.01 || sum < 0.0099 {
		t.Errorf("they add up to %v", sum)
	}
}
