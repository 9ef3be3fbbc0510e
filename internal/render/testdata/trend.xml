<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="1" failures="1" errors="0" time="0.000">
  <testsuite name="history" tests="1" failures="1" errors="0" time="0.000">
    <testcase name="trend" classname="history" time="0.000">
      <failure message="from 7ebfd6ec2d to d78c5e0f65, over 2 commits, p50 +167% (2.4ms to 6.42ms; +155% to +180% at 99.5%), beyond the tolerance of 20%; it steps up at 54865bca51 (p50 +165%)" type="regression">from 7ebfd6ec2d to d78c5e0f65, over 2 commits, p50 +167% (2.4ms to 6.42ms; +155% to +180% at 99.5%), beyond the tolerance of 20%; it steps up at 54865bca51 (p50 +165%)&#xA;an operation takes 6.43ms, up from 2.42ms, and most of what was added is a wait in api that uses no CPU</failure>
    </testcase>
    <system-out>regression&#xA;from 7ebfd6ec2d to d78c5e0f65, over 2 commits, p50 +167% (2.4ms to 6.42ms; +155% to +180% at 99.5%), beyond the tolerance of 20%; it steps up at 54865bca51 (p50 +165%)</system-out>
  </testsuite>
</testsuites>
