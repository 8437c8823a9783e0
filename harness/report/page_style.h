#pragma once

namespace delcheck {

inline constexpr char kPageStyle[] = R"css(
:root { --ink: #1c2430; --soft: #5b6675; --line: #dde2e8; --pale: #f4f6f8; --red: #c22f2f;
  --green: #1f7a48; --amber: #966400; --mono: ui-monospace, Menlo, Consolas, monospace; }
* { box-sizing: border-box; }
body { max-width: 1080px; margin: 0 auto; padding: 24px; color: var(--ink); background: #fff;
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 28px 0 10px; font-size: 18px; }
h3 { margin: 0; font-size: 16px; }
p, ul { margin: 8px 0; }
a { color: #1d5fbf; }
.note, dt, th, figcaption, summary { color: var(--soft); font-size: 13px; font-weight: normal; }
.badge { margin-right: 10px; padding: 2px 10px; border-radius: 5px; color: #fff;
  background: var(--red); font-size: 80%; vertical-align: 1px; }
.badge.pass { background: var(--green); }
.badge.warning { background: var(--amber); }
.counts { display: flex; flex-wrap: wrap; gap: 8px 32px; margin-top: 12px; color: var(--soft); }
.counts b { margin-right: 5px; color: var(--ink); font-size: 22px; }
.counts .failed b { color: var(--red); }
article { margin: 12px 0; padding: 14px 18px; border: 1px solid var(--line); border-radius: 8px; }
h3 .note { margin-left: 10px; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 3px 14px; margin: 8px 0; }
dd, pre { margin: 0; font: 12.5px/1.5 var(--mono); }
pre { margin: 4px 0; padding: 8px 10px; border-radius: 5px; background: var(--pale);
  white-space: pre-wrap; }
summary { padding: 2px 0; cursor: pointer; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 12px; border-bottom: 1px solid var(--line); text-align: left;
  overflow-wrap: normal; }
.count { text-align: right; white-space: nowrap; }
td.passed { background: #dff3e6; }
td.partly { background: #f1f9f3; }
td.known { background: #fdf1d3; }
td.failed { background: #fbe2e2; color: var(--red); font-weight: 600; }
td.declined { color: #8892a0; }
.figures { display: flex; flex-wrap: wrap; gap: 0 40px; }
figure { max-width: 100%; margin: 8px 0; }
figcaption { margin-bottom: 6px; }
svg { display: block; max-width: 100%; }
text { fill: var(--soft); font-size: 11px; }
text.name { fill: var(--ink); font-size: 12px; font-weight: 600; }
.middle { text-anchor: middle; }
.end { text-anchor: end; }
.edge { fill: none; stroke: #8892a0; stroke-width: 1.3; }
.rule { stroke: var(--line); }
.bound { stroke: var(--red); stroke-dasharray: 5 3; }
.tensor { fill: #fff; stroke: #aab2bd; }
.constant { stroke-dasharray: 4 3; }
.wrong { fill: #fbe2e2; stroke: var(--red); stroke-width: 1.6; }
.cpu { fill: #e7eaee; stroke: #8892a0; }
.partition0 { fill: #cfe1fb; stroke: #3573c9; }
.partition1 { fill: #cdeee6; stroke: #22897a; }
.partition2 { fill: #e6daf8; stroke: #7c52c0; }
.neighbour { fill: #fdf1d3; stroke: var(--amber); }
.blamed { stroke: var(--red); stroke-width: 2.4; }
.spot { fill: var(--red); fill-opacity: 0.14; }
.lane { stroke: none; }
.good { fill: #e3e9e6; }
.bad { fill: var(--red); }
.bar { fill: #6f93c7; }
)css";

}  // namespace delcheck
