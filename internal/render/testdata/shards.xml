<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="1" failures="0" errors="0" time="1.000">
  <testsuite name="shards" tests="1" failures="0" errors="0" time="1.000">
    <testcase name="p90 &lt; 100ms" classname="shards" time="1.000" file="shards.yaml" line="7">
      <system-out>1.49ms</system-out>
    </testcase>
    <system-out>pass&#xA;UNCAPPED, p50 1.4ms, p99 1.71ms, 60 of 60 ok, 60/s</system-out>
  </testsuite>
</testsuites>
