<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="8" failures="1" errors="0" time="0.000">
  <testsuite name="gates" tests="8" failures="1" errors="0" time="0.000">
    <testcase name="op(checkout).p50 against base" classname="gates" time="0.000">
      <failure message="op(checkout).p50 regressed: +170%" type="regression">op(checkout).p50 regressed: +170%&#xA;op(checkout).p50 +170% (2.36ms to 6.38ms; +115% to +241% at 99.93%), beyond the tolerance of 10%&#xA;98% of the added time is api db.query (6.19ms a call, up from 2.15ms)</failure>
      <system-out>+170%</system-out>
    </testcase>
    <testcase name="memory against base" classname="gates" time="0.000">
      <system-out>+2.8%</system-out>
    </testcase>
    <testcase name="span(GET /checkout, service=api).per_trace against base" classname="gates" time="0.000">
      <system-out>+0%</system-out>
    </testcase>
    <testcase name="span(db.query, service=api).per_trace against base" classname="gates" time="0.000">
      <system-out>+0%</system-out>
    </testcase>
    <testcase name="span(echo, service=api).per_trace against base" classname="gates" time="0.000">
      <system-out>+0%</system-out>
    </testcase>
    <testcase name="errors against base" classname="gates" time="0.000">
      <system-out>+0%</system-out>
    </testcase>
    <testcase name="op(checkout).errors against base" classname="gates" time="0.000">
      <system-out>+0%</system-out>
    </testcase>
    <testcase name="op(echo).errors against base" classname="gates" time="0.000">
      <system-out>+0%</system-out>
    </testcase>
    <system-out>regression&#xA;op(checkout).p50 +170% (2.36ms to 6.38ms; +115% to +241% at 99.93%), beyond the tolerance of 10%&#xA;if this is deliberate, end a commit&#39;s message with Perf-Accept: op(checkout).p50 +215%</system-out>
  </testsuite>
</testsuites>
