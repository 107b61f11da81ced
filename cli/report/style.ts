/** The page's style sheet. Marks differ in pattern as well as in colour. */
export const style = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b2330; --faint: #566173; --line: #dde1e8;
  --ready: #dcefe2; --down: #d2412f; --evicted: #5b2a86; --accent: #215fbd;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #11151c; --card: #1a202a; --text: #e6eaf0; --faint: #a0abbb; --line: #323b4a;
    --ready: #21392e; --down: #f0705c; --evicted: #c9a2f5; --accent: #83b2f7;
  }
}
* { box-sizing: border-box; print-color-adjust: exact; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 70rem; margin: auto; padding: 2rem 1rem; }
h1 { margin: 0; font-size: 1.7rem; }
h2 { margin: 0 0 .5rem; font-size: 1.2rem; }
p { margin: .2rem 0; overflow-wrap: anywhere; }
a, summary { color: var(--accent); cursor: pointer; }
nav { display: flex; flex-wrap: wrap; gap: .3rem 1.2rem; margin: 1rem 0; }
.period, dt, th, figcaption, .name, .axis, .legend { color: var(--faint); }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(14rem, 1fr)); gap: .8rem; margin: 1.2rem 0; }
dd { margin: 0; font-size: 1.05rem; font-weight: 600; }
dl > div, section, main > figure { padding: 1rem 1.2rem; border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
section { margin: 1rem 0; }
#stock h2 + p, #timings h2 + p { font-weight: 600; }
figure { margin: 1rem 0; }
figcaption { margin-bottom: .5rem; }
.scroll { margin: .6rem 0; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem 1rem .3rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; white-space: nowrap; }
td.long { min-width: 24rem; white-space: normal; overflow-wrap: anywhere; }
.chart { display: grid; grid-template-columns: fit-content(25%) 1fr; gap: 3px .7rem; padding-right: 1rem; font-size: .8rem; }
.name { overflow: hidden; text-align: right; text-overflow: ellipsis; white-space: nowrap; }
.scale { display: flex; flex-direction: column; justify-content: space-between; }
.lane, .columns, .axis { position: relative; }
.lane { background: var(--ready); }
.lane i, .columns i { position: absolute; top: 0; bottom: 0; min-width: 2px; }
.columns { display: flex; align-items: end; height: 8rem; border-bottom: 1px solid var(--faint); }
.columns b { position: relative; flex: 1; background: var(--down); }
.columns .some { min-height: 2px; }
.axis span { position: absolute; transform: translateX(-50%); white-space: nowrap; }
.bar { display: flex; gap: .4rem; }
.bar b { background: var(--accent); }
.down { background: var(--down); }
.evicted { background: repeating-linear-gradient(0deg, var(--evicted) 0 4px, var(--card) 4px 5px); }
.deaf { background: repeating-linear-gradient(135deg, var(--faint) 0 1px, var(--card) 1px 5px); }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.2rem; margin-top: .5rem; font-size: .8rem; }
.legend i { display: inline-block; width: 1.2em; height: 1em; margin-right: .4em; vertical-align: middle; }
@media (max-width: 36rem) { .axis span:nth-child(even) { display: none; } }
`;
