<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="9" failures="1" errors="0" skipped="3" time="0.000">
  <testsuite name="checkout" tests="9" failures="1" errors="0" skipped="3" time="0.000">
    <testcase name="p50 against base" classname="checkout" time="0.000" file="head.yaml">
      <failure message="p50 regressed: +168%" type="regression">p50 regressed: +168%&#xA;p50 +168% (2.4ms to 6.44ms; +143% to +195% at 99.91%), beyond the tolerance of 5%&#xA;99% of the added time is api db.query (6.2ms a call, up from 2.16ms)</failure>
      <system-out>+168%</system-out>
    </testcase>
    <testcase name="p90 against base" classname="checkout" time="0.000" file="head.yaml">
      <skipped message="some gates were still undecided when others settled the comparison">some gates were still undecided when others settled the comparison</skipped>
      <system-out>+153%</system-out>
    </testcase>
    <testcase name="p99 against base" classname="checkout" time="0.000" file="head.yaml">
      <skipped message="some gates were still undecided when others settled the comparison">some gates were still undecided when others settled the comparison</skipped>
      <system-out>+164%</system-out>
    </testcase>
    <testcase name="cpu_per_op against base" classname="checkout" time="0.000" file="head.yaml">
      <skipped message="some gates were still undecided when others settled the comparison">some gates were still undecided when others settled the comparison</skipped>
      <system-out>+11.6%</system-out>
    </testcase>
    <testcase name="memory against base" classname="checkout" time="0.000" file="head.yaml">
      <system-out>+0.00125%</system-out>
    </testcase>
    <testcase name="errors against base" classname="checkout" time="0.000" file="head.yaml">
      <system-out>+0%</system-out>
    </testcase>
    <testcase name="calls_per_trace against base" classname="checkout" time="0.000" file="head.yaml">
      <system-out>+0%</system-out>
    </testcase>
    <testcase name="span(GET /checkout, service=api).per_trace against base" classname="checkout" time="0.000" file="head.yaml">
      <system-out>+0%</system-out>
    </testcase>
    <testcase name="span(db.query, service=api).per_trace against base" classname="checkout" time="0.000" file="head.yaml">
      <system-out>+0%</system-out>
    </testcase>
    <system-out>regression&#xA;p50 +168% (2.4ms to 6.44ms; +143% to +195% at 99.91%), beyond the tolerance of 5%&#xA;if this is deliberate, end a commit&#39;s message with Perf-Accept: p50 +207%&#xA;if this is deliberate, end a commit&#39;s message with Perf-Accept: p90 +222%</system-out>
  </testsuite>
</testsuites>
