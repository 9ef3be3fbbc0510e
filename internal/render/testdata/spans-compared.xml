<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="1" failures="0" errors="0" time="0.000">
  <testsuite name="spans-compared" tests="1" failures="0" errors="0" time="0.000">
    <testcase name="verdict" classname="spans-compared" time="0.000">
      <system-out>no SLOs</system-out>
    </testcase>
    <system-out>no SLOs&#xA;1,280 spans in 320 traces</system-out>
  </testsuite>
</testsuites>
