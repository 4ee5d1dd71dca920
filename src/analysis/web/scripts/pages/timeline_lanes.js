// A rank's two lanes of the timeline, compute and communication, and how one is painted at any zoom.
import { BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, textOn, VERMILION } from "pages/palette.js";
import { paintText } from "pages/plot.js";

/** @typedef {{name: string, detail: string, hue: number}} Kind */
// See timeline.cpp for both encodings.
/**
 * @typedef {{rank: number, stage: number, end_ns: number, trouble: string, lanes?: number[][],
 *   outline?: string[]}} RankData
 */
/** @typedef {{kinds: Kind[], rows: RankData[], reduction: string}} TimelineData */
// Times are in nanoseconds.
/** @typedef {{start: number, end: number, kind: Kind, microbatch: number, layer: number, busy?: number}} Span */

/** Cool for compute and warm for communication. */
export const HUES = [
  [
    { label: "Forward", color: SKY },
    { label: "Backward", color: BLUE },
    { label: "Recompute", color: GREEN },
    { label: "Optimizer", color: INK },
  ],
  [
    { label: "Tensor, context, expert traffic", color: ORANGE },
    { label: "Pipeline traffic", color: VERMILION },
    { label: "Data-parallel traffic", color: PURPLE },
    { label: "Waiting for peers", color: GREY },
  ],
];
const HUE_COUNT = 4;
export const WAITING = 3;
const FIRST_LETTER = "?".charCodeAt(0);
const OUTLINE_KINDS = HUES.map((hues) =>
  hues.map(({ label }, index) => ({ name: `mostly ${label.toLowerCase()}`, detail: "", hue: index })),
);

/** @param {number[]} runs @param {number} lane @param {Kind[]} kinds */
function exactSpans(runs, lane, kinds) {
  /** @type {Span[]} */
  const spans = [];
  const waits = kinds.map(({ name, detail }) => ({ name: `waiting for ${name}`, detail, hue: WAITING }));
  for (let at = 0, start = 0; at < runs.length; at += 5 + lane) {
    const [kind, gap, duration, microbatch, layer] = runs.slice(at, at + 5);
    start += gap;
    if (lane === 1 && runs[at + 5] > 0)
      spans.push({ start: start - runs[at + 5], end: start, kind: waits[kind], microbatch, layer });
    spans.push({ start, end: start + duration, kind: kinds[kind], microbatch, layer });
  }
  return spans;
}

/** @param {string} letters @param {number} end @param {number} lane @returns {Span[]} */
function outlineSpans(letters, end, lane) {
  const width = end / letters.length;
  return [...letters].flatMap((letter, slice) => {
    const code = letter.charCodeAt(0) - FIRST_LETTER;
    const [kind, busy] = [OUTLINE_KINDS[lane][code % HUE_COUNT], Math.floor(code / HUE_COUNT) / 10];
    return busy > 0 ? [{ start: slice * width, end: (slice + 1) * width, kind, microbatch: -1, layer: -1, busy }] : [];
  });
}

// Decoded when first shown.
/** @type {WeakMap<RankData, Span[][]>} */
const decoded = new WeakMap();

/** @param {RankData} row @param {Kind[]} kinds */
export function lanesOf(row, kinds) {
  const lanes =
    decoded.get(row) ??
    [0, 1].map((lane) =>
      row.lanes ? exactSpans(row.lanes[lane], lane, kinds) : outlineSpans(row.outline?.[lane] ?? "", row.end_ns, lane),
    );
  decoded.set(row, lanes);
  return lanes;
}

// For each pixel, the share of its time that is busy, and the hue that takes most of that.
/** @param {Span[]} spans @param {[number, number]} times @param {number} pixels */
function rasterised(spans, [from, to], pixels) {
  const shares = new Float32Array(pixels * HUE_COUNT);
  const scale = pixels / (to - from);
  for (const { start, end, kind, busy = 1 } of spans) {
    if (end <= from || start >= to) continue;
    const [left, right] = [Math.max(0, (start - from) * scale), Math.min(pixels, (end - from) * scale)];
    for (let pixel = Math.floor(left); pixel < right; ++pixel) {
      shares[pixel * HUE_COUNT + kind.hue] += busy * (Math.min(right, pixel + 1) - Math.max(left, pixel));
    }
  }
  const [hues, loads] = [new Uint8Array(pixels), new Float32Array(pixels)];
  shares.forEach((share, at) => {
    const pixel = Math.floor(at / HUE_COUNT);
    loads[pixel] = Math.min(1, loads[pixel] + share);
    if (share > shares[pixel * HUE_COUNT + hues[pixel]]) hues[pixel] = at % HUE_COUNT;
  });
  return { hues, loads };
}

/**
 * Compute grows up from the rank's line and communication down from it, each as far as its pixel is busy. Events that
 * are wide enough are parted and named.
 * @param {Chart} chart @param {Span[]} spans @param {number} lane @param {[number, number]} times
 * @param {number} line @param {number} depth of the lane, in pixels
 */
export function paintLane({ ctx, chartArea }, spans, lane, times, line, depth) {
  const [origin, pixels] = [Math.round(chartArea.left), Math.floor(chartArea.width)];
  const { hues, loads } = rasterised(spans, times, pixels);
  const reach = loads.map((load) => Math.round(load * depth));
  for (let first = 0, next = 1; first < pixels; first = next++) {
    while (hues[next] === hues[first] && reach[next] === reach[first]) ++next;
    if (reach[first] === 0) continue;
    ctx.fillStyle = HUES[lane][hues[first]].color;
    ctx.fillRect(origin + first, lane === 0 ? line - reach[first] : line, next - first, reach[first]);
  }

  const top = lane === 0 ? line - depth : line;
  const scale = pixels / (times[1] - times[0]);
  for (const { start, end, kind, busy } of spans) {
    const [left, right] = [Math.max(0, (start - times[0]) * scale), Math.min(pixels, (end - times[0]) * scale)];
    const middle = Math.floor((left + right) / 2);
    if (busy || right - left < 5 || hues[middle] !== kind.hue) continue;
    ctx.fillStyle = "#ffffff";
    if (left > 0) ctx.fillRect(origin + Math.round(left), top, 1, depth);
    if (depth >= 12 && right - left > 6.2 * kind.name.length + 6) {
      paintText(ctx, kind.name, origin + middle, top + depth / 2, "center", textOn(HUES[lane][kind.hue].color));
    }
  }
}
