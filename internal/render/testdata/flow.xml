<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="4" failures="0" errors="0" time="1.000">
  <testsuite name="flow" tests="4" failures="0" errors="0" time="1.000">
    <testcase name="p50 &lt; 100ms" classname="flow" time="0.250" file="flow.yaml" line="17">
      <system-out>2.22ms</system-out>
    </testcase>
    <testcase name="step(pay).p50 &lt; 50ms" classname="flow" time="0.250" file="flow.yaml" line="17">
      <system-out>1.21ms</system-out>
    </testcase>
    <testcase name="step(feed).first_message.p50 &lt; 50ms" classname="flow" time="0.250" file="flow.yaml" line="17">
      <system-out>432µs</system-out>
    </testcase>
    <testcase name="step(feed).gap.max &lt; 1s" classname="flow" time="0.250" file="flow.yaml" line="17">
      <system-out>4.07µs</system-out>
    </testcase>
    <system-out>pass&#xA;p50 2.22ms, p99 2.57ms, 40 of 40 ok, 40/s, CPU 4.12%, memory 2.73M</system-out>
  </testsuite>
</testsuites>
