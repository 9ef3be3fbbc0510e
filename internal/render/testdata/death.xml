<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="2" failures="1" errors="0" time="0.792">
  <testsuite name="death" tests="2" failures="1" errors="0" time="0.792">
    <testcase name="p95 &lt; 100ms" classname="death" time="0.396" file="death.yaml" line="11">
      <system-out>280µs</system-out>
    </testcase>
    <testcase name="errors &lt;= 0%" classname="death" time="0.396">
      <failure message="errors &lt;= 0% was missed: 1.25% against 0%; 1 of 80 operations failed, most often with: reused connection closed without a reply (errors are held to zero unless an SLO allows some)" type="fail">errors &lt;= 0% was missed: 1.25% against 0%; 1 of 80 operations failed, most often with: reused connection closed without a reply (errors are held to zero unless an SLO allows some)</failure>
      <system-out>1.25%</system-out>
    </testcase>
    <system-out>fail&#xA;p50 200µs, p99 561µs, 79 of 80 ok, 99.7/s, CPU 1.95%, memory 1.8M&#xA;api exited with status 1 under load, 792ms into the measurement; the end of its log:&#xA;open for business&#xA;2026/12/31 11:42:21 the stock table is corrupt&#xA;the server closed a kept connection just as a request was sent on it; browsers try again there, and perfcage does not. If the server stayed up, lengthen its keep-alive timeout, or send the header Connection: close</system-out>
  </testsuite>
</testsuites>
