<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="1" failures="0" errors="0" time="0.000">
  <testsuite name="checkout" tests="1" failures="0" errors="0" time="0.000">
    <testcase name="fit" classname="checkout" time="0.000" file="fit.yaml">
      <system-out>34% CPU, 36M</system-out>
    </testcase>
    <system-out>pass&#xA;use 34% CPU and 36M: the SLOs hold down to 26% and 27M, and that adds 30% of headroom</system-out>
  </testsuite>
</testsuites>
