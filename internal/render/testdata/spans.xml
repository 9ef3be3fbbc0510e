<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="1" failures="1" errors="0" time="0.000">
  <testsuite name="spans" tests="1" failures="1" errors="0" time="0.000">
    <testcase name="span(&#34;*&#34;).p99 &lt; 1ms" classname="spans" time="0.000">
      <failure message="span(&#34;*&#34;).p99 &lt; 1ms was missed: 41.8ms against 1ms" type="fail">span(&#34;*&#34;).p99 &lt; 1ms was missed: 41.8ms against 1ms&#xA;100% of a typical * span is api db.query (1.09ms)&#xA;tenant=maple is in 16 of 20 slow requests, against 0 of 300 others</failure>
      <system-out>41.8ms</system-out>
    </testcase>
    <system-out>fail&#xA;1,280 spans in 320 traces&#xA;span(&#34;*&#34;).p99 &lt; 1ms was missed: 41.8ms against 1ms&#xA;this span SLO would catch it: span(db.query, service=api).p99 &lt; 2.2ms</system-out>
  </testsuite>
</testsuites>
