<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="3" failures="2" errors="0" time="2.000">
  <testsuite name="missed" tests="3" failures="2" errors="0" time="2.000">
    <testcase name="p50 &lt; 30ms" classname="missed" time="0.667" file="missed.yaml" line="14">
      <system-out>1.33ms</system-out>
    </testcase>
    <testcase name="p99 &lt; 30ms" classname="missed" time="0.667" file="missed.yaml" line="14">
      <failure message="p99 &lt; 30ms was missed: 42ms against 30ms" type="fail">p99 &lt; 30ms was missed: 42ms against 30ms&#xA;100% of the extra time in slow requests is api db.query (41.7ms a call, up from 1.09ms), nearly all with tenant=maple&#xA;tenant=maple is in 16 of 16 slow requests, against 0 of 304 others</failure>
      <system-out>42ms</system-out>
    </testcase>
    <testcase name="span(db.query).p99 &lt; 30ms" classname="missed" time="0.667" file="missed.yaml" line="14">
      <failure message="span(db.query).p99 &lt; 30ms was missed: 41.8ms against 30ms" type="fail">span(db.query).p99 &lt; 30ms was missed: 41.8ms against 30ms&#xA;100% of the extra time in slow requests is api db.query (41.7ms a call, up from 1.09ms), nearly all with tenant=maple&#xA;tenant=maple is in 16 of 16 slow requests, against 0 of 304 others</failure>
      <system-out>41.8ms</system-out>
    </testcase>
    <system-out>fail&#xA;p50 1.33ms, p99 42ms, 320 of 320 ok, 160/s, CPU 5.91%, memory 5.85M&#xA;p99 &lt; 30ms was missed: 42ms against 30ms&#xA;span(db.query).p99 &lt; 30ms was missed: 41.8ms against 30ms</system-out>
  </testsuite>
</testsuites>
