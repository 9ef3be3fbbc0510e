<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="1" failures="0" errors="0" time="0.000">
  <testsuite name="checkout" tests="1" failures="0" errors="0" time="0.000">
    <testcase name="capacity" classname="checkout" time="0.000" file="capacity.yaml">
      <system-out>119/s</system-out>
    </testcase>
    <system-out>pass&#xA;the SLOs hold at 119/s and not at 124/s, where p90 &lt; 60ms was missed: 74.6ms against 60ms</system-out>
  </testsuite>
</testsuites>
