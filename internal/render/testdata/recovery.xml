<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="2" failures="0" errors="0" time="4.000">
  <testsuite name="recovery" tests="2" failures="0" errors="0" time="4.000">
    <testcase name="p95 &lt; 100ms" classname="recovery" time="2.000" file="recovery.yaml" line="14">
      <system-out>1.48ms</system-out>
    </testcase>
    <testcase name="recovery &lt; 2s" classname="recovery" time="2.000" file="recovery.yaml" line="14">
      <system-out>450ms</system-out>
    </testcase>
    <system-out>pass&#xA;planned fault: pause api for 500ms at 1s: recovered in 450ms; meanwhile 46 ok, max 532ms&#xA;p50 1.27ms, p99 71.2ms outside the faults, 400 of 400 ok, 100/s, CPU 2.2%, memory 3.34M</system-out>
  </testsuite>
</testsuites>
