// The histogram of one measurement. Dragging its limits filters the count.

import { makeSvg } from "../editor/svg.js";
import { withFilter } from "../model/edits.js";
import { clamp } from "../model/geometry.js";
import { edit, state, update } from "../model/store.js";
import { $, formatSize } from "./dom.js";

const [WIDTH, HEIGHT, FOOT, BARS] = [300, 96, 16, 24];
let shown = { name: "", low: 0, high: 1, bars: [] };

const toX = (value) => clamp(((value - shown.low) / (shown.high - shown.low)) * WIDTH, 0, WIDTH);
const limitsNow = () => state.job.measuring.filters[shown.name] ?? [null, null];

/** @param {string} name @param {{dot: Dot, value: number}[]} measured */
export function drawHistogram(name, measured) {
  const values = measured.map(({ value }) => value);
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const margin = (most - least) * 0.04 || Math.abs(most) * 0.1 || 1;
  shown = { name, low: least - margin, high: most + margin, bars: Array.from({ length: BARS }, () => []) };
  for (const { dot, value } of measured) shown.bars[Math.floor((toX(value) / WIDTH) * BARS)].push(dot);
  const [tallest, [low, high]] = [Math.max(...shown.bars.map((bar) => bar.length)), limitsNow()];
  const ends = [low === null ? 0 : toX(low), high === null ? WIDTH : toX(high)];
  const bars = shown.bars.map((dots, index) => {
    const height = dots.length && Math.max(2, (dots.length / tallest) * (HEIGHT - FOOT - 4));
    const place = {
      x: (index * WIDTH) / BARS + 0.5,
      y: HEIGHT - FOOT - height,
      width: WIDTH / BARS - 1,
      height,
    };
    return makeSvg("rect", { ...place, class: index === state.pointed?.bar ? "bar pointed" : "bar" });
  });
  const shades = [
    [0, ends[0]],
    [ends[1], WIDTH],
  ].map(([x, right]) => makeSvg("rect", { x, width: right - x, height: HEIGHT - FOOT, class: "shade" }));
  const handles = ends.map((x) =>
    makeSvg("path", { d: `M${x},0v${HEIGHT - FOOT}M${x - 2},${HEIGHT / 3}h4v16h-4z`, class: "limit" }),
  );
  const ticks = [least, most].map((value, end) =>
    Object.assign(makeSvg("text", { x: end * WIDTH, y: HEIGHT - 2, "text-anchor": end ? "end" : "start" }), {
      textContent: formatSize(value),
    }),
  );
  $("#histogram").replaceChildren(...bars, ...shades, ...handles, ...ticks);
}

export function startHistogram() {
  const chart = $("#histogram");
  chart.setAttribute("viewBox", `-4 0 ${WIDTH + 8} ${HEIGHT}`);
  const xOf = ({ clientX, clientY }) =>
    new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse()).x;
  let held = null; // the end that is being dragged
  chart.onpointerdown = (event) => {
    const [[low, high], x] = [limitsNow(), xOf(event)];
    held =
      Math.abs(x - (low === null ? 0 : toX(low))) < Math.abs(x - (high === null ? WIDTH : toX(high))) ? 0 : 1;
    chart.setPointerCapture(event.pointerId);
  };
  chart.onpointermove = (event) => {
    const x = xOf(event);
    if (held === null) {
      const bar = clamp(Math.floor((x / WIDTH) * BARS), 0, BARS - 1);
      if (bar !== state.pointed?.bar) update({ pointed: { bar, dots: shown.bars[bar] ?? [] } });
      return;
    }
    const [value, other] = [
      Number((shown.low + (x / WIDTH) * (shown.high - shown.low)).toPrecision(3)),
      limitsNow()[1 - held],
    ];
    const isOpen = held ? x >= WIDTH : x <= 0;
    const limit = isOpen ? null : (held ? Math.max : Math.min)(value, other ?? value);
    edit(withFilter(state.job, shown.name, limitsNow().with(held, limit)), "limit");
  };
  const release = () => {
    held = null;
    update({ gesture: "", pointed: null });
  };
  Object.assign(chart, { onpointerup: release, onpointercancel: release, onpointerleave: release });
}
