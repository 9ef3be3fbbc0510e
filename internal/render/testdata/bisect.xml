<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfcage" tests="1" failures="1" errors="0" time="0.000">
  <testsuite name="history" tests="1" failures="1" errors="0" time="0.000">
    <testcase name="bisect" classname="history" time="0.000">
      <failure message="the first bad commit is 54865bca51, &#34;Check the stock&#34;: against its parent p50 is 168.6% worse (+115% to +236%)" type="regression">the first bad commit is 54865bca51, &#34;Check the stock&#34;: against its parent p50 is 168.6% worse (+115% to +236%)&#xA;an operation takes 6.44ms, up from 2.39ms, and most of what was added is a wait in api that uses no CPU</failure>
      <system-out>54865bca512a56f67285c496905f74310d630a65</system-out>
    </testcase>
    <system-out>regression&#xA;the first bad commit is 54865bca51, &#34;Check the stock&#34;: against its parent p50 is 168.6% worse (+115% to +236%)&#xA;set trace: true to learn which span grew</system-out>
  </testsuite>
</testsuites>
