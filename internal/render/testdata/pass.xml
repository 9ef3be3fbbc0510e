<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="13" failures="0" errors="0" time="2.002">
  <testsuite name="pass" tests="13" failures="0" errors="0" time="2.002">
    <testcase name="p50 &lt; 50ms" classname="pass" time="0.154" file="pass.yaml" line="17">
      <system-out>2.63ms</system-out>
    </testcase>
    <testcase name="p95 &lt; 100ms every 1s" classname="pass" time="0.154" file="pass.yaml" line="18">
      <system-out>2.82ms</system-out>
    </testcase>
    <testcase name="mean &lt; 50ms" classname="pass" time="0.154" file="pass.yaml" line="19">
      <system-out>2.09ms</system-out>
    </testcase>
    <testcase name="max &lt; 1s" classname="pass" time="0.154" file="pass.yaml" line="20">
      <system-out>3.42ms</system-out>
    </testcase>
    <testcase name="errors &lt; 1%" classname="pass" time="0.154" file="pass.yaml" line="21">
      <system-out>0%</system-out>
    </testcase>
    <testcase name="throughput &gt; 50/s" classname="pass" time="0.154" file="pass.yaml" line="22">
      <system-out>99.9/s</system-out>
    </testcase>
    <testcase name="cpu_per_op &lt; 20ms" classname="pass" time="0.154" file="pass.yaml" line="23">
      <system-out>1.51ms</system-out>
    </testcase>
    <testcase name="memory &lt; 100M" classname="pass" time="0.154" file="pass.yaml" line="24">
      <system-out>5.98M</system-out>
    </testcase>
    <testcase name="throttled &lt; 50%" classname="pass" time="0.154" file="pass.yaml" line="25">
      <system-out>0%</system-out>
    </testcase>
    <testcase name="op(checkout).p90 &lt; 100ms" classname="pass" time="0.154" file="pass.yaml" line="26">
      <system-out>2.81ms</system-out>
    </testcase>
    <testcase name="span(db.query).p95 &lt; 50ms" classname="pass" time="0.154" file="pass.yaml" line="27">
      <system-out>1.12ms</system-out>
    </testcase>
    <testcase name="span(&#34;GET /checkout&#34;, service=api).per_trace &lt;= 1" classname="pass" time="0.154" file="pass.yaml" line="28">
      <system-out>1</system-out>
    </testcase>
    <testcase name="process(api).memory &lt; 100M" classname="pass" time="0.154" file="pass.yaml" line="29">
      <system-out>5.98M</system-out>
    </testcase>
    <system-out>pass&#xA;p50 2.63ms, p99 2.94ms, 200 of 200 ok, 99.9/s, CPU 15.1%, memory 5.98M</system-out>
  </testsuite>
</testsuites>
