// Shows the engine's answer: the verdict, then each pool's load, the breakdowns and the stages.
import { whyIllegal } from "analyzer/illegal.js";
import { box, card, el, muted, notes, swatch, tiles } from "pages/dom.js";
import { compact, number, percent, seconds, whole } from "pages/format.js";
import { INK } from "pages/palette.js";
import { BOTTLENECKS, degreesOf, MEMORY_PARTS, TIME_PARTS, tilesOf, warningsOf } from "pages/results.js";
import { sortableTable } from "pages/table.js";

/** @typedef {import("analyzer/engine.js").Answer} Answer */
/** @typedef {import("pages/results.js").Result} Result */

/** @type {Record<string, string>} */
const ADVICE = {
  compute: "Arithmetic takes the largest share of the step, which is where a layout should be.",
  local_bandwidth:
    "Kernels that wait on the GPU's own memory take the largest share of the step. " +
    "Sequence parallelism, flash attention or a lower TP may help.",
  network:
    "Traffic that compute does not hide takes the largest share of the step. " +
    "Overlap, TP within one node or a larger batch may help.",
  pipeline_bubble:
    "Stages spend the largest share of the step waiting for each other. " +
    "More chunks, a balanced split, a lower PP or a larger batch may help.",
  host_link:
    "Copies to and from the host, or an update there, take the largest share of the step. " +
    "Offloading less, recompute or a larger batch may help.",
  memory_weights_gib: "More TP or PP, or ZeRO stage 3, would spread them.",
  memory_gradients_gib: "More TP or PP, or ZeRO stage 2, would spread them.",
  memory_optimizer_gib: "ZeRO stage 1, or more TP or PP, would spread it.",
  memory_activations_gib: "Recompute, a smaller microbatch, sequence parallelism, or more TP or CP would cut them.",
  memory_buffers_gib: "A smaller microbatch, or more TP or CP, would cut them.",
};

const RESOURCES = [
  ["memory", "Memory"],
  ["local_bandwidth", "Local bandwidth"],
  ["network", "Network"],
  ["compute", "Compute"],
];

/** @param {Answer} answer */
const fullestPool = ({ pools }) =>
  pools.reduce((one, other) => (other.memory_utilization > one.memory_utilization ? other : one));

/** @param {string} headline @param {boolean} bad @param {string} about @param {...import("pages/dom.js").Child} more */
export const verdictCard = (headline, bad, about, ...more) =>
  box(
    bad ? "card answer bad" : "card answer",
    about && muted(about),
    el("p", { class: "headline" }, headline),
    ...more,
  );

/** @param {Answer} answer @param {Result} figures */
function whyItDoesNotFit(answer, figures) {
  if (figures.host_memory_utilization > 1 && figures.memory_utilization <= 1) {
    return (
      `It offloads ${number(figures.offloaded_gib)} GiB to a node, which is ` +
      `${percent(figures.host_memory_utilization)} of its host memory. Offload less, or give the nodes more.`
    );
  }
  const pool = fullestPool(answer);
  const largest = MEMORY_PARTS.reduce((one, other) => (figures[other.name] > figures[one.name] ? other : one));
  return (
    `The tensors of stage ${figures.fullest_stage} need ${number(figures.peak_memory_gib)} GiB on each ` +
    `${pool.device}, which has ${number(pool.usable_memory_gib)} GiB. The largest part is the ` +
    `${largest.label.toLowerCase()}, at ${number(figures[largest.name])} GiB. ${ADVICE[largest.name]}`
  );
}

/** @param {Result} pool @param {number} index */
function poolMeters(pool, index) {
  const rows = RESOURCES.map(([key, label]) => {
    const share = pool[`${key}_utilization`];
    const over = key === "memory" && !pool.fits;
    const color = over ? "var(--alert)" : key === "memory" ? "var(--muted)" : BOTTLENECKS[key].color;
    const attributes = {
      role: "meter",
      "aria-label": `${label} of pool ${index + 1}`,
      "aria-valuenow": (100 * share).toFixed(1),
    };
    return box(
      over ? "meter over" : "meter",
      el("span", {}, label),
      el(
        "div",
        { class: "track", ...attributes },
        el("div", { style: `width:${100 * Math.min(1, share)}%;background:${color}` }),
      ),
      el("b", {}, percent(share)),
    );
  });
  const memory = `${number(pool.peak_memory_gib)} of ${number(pool.usable_memory_gib)} GiB`;
  return box(
    "pool-load",
    box("card-head", el("h4", {}, `${whole(pool.gpus)} × ${pool.device}`), muted(memory)),
    ...rows,
  );
}

/**
 * One bar of parts, with their figures below.
 * @param {import("pages/results.js").Part[]} parts @param {Result} figures @param {(value: number) => string} format
 * @param {number} [limit] marked on the bar
 */
function breakdown(parts, figures, format, limit) {
  const total = parts.reduce((sum, { name }) => sum + figures[name], 0);
  const span = Math.max(total, limit ?? 0);
  const bar = box(
    "track tall",
    ...parts.map(({ name, color }) =>
      el("div", { style: `width:${(100 * figures[name]) / span}%;background:${color}` }),
    ),
    limit !== undefined && el("i", { style: `left:${(100 * limit) / span}%;background:${INK}` }),
  );
  bar.setAttribute("aria-hidden", "true");
  const shown = parts.filter(({ name, rare }) => !rare || figures[name] > 0);
  const rows = shown.map(({ name, label, color }) =>
    el(
      "tr",
      {},
      el("td", {}, swatch(color), label),
      el("td", { class: "number" }, format(figures[name])),
      el("td", { class: "number muted" }, percent(figures[name] / total)),
    ),
  );
  return [bar, el("table", {}, el("tbody", {}, ...rows))];
}

/** @param {Answer} answer */
function stageTable({ stages, pools }) {
  /**
   * @param {string} heading
   * @param {string} key
   * @param {(value: number) => string} format
   * @returns {import("pages/table.js").Column<Result>}
   */
  const column = (heading, key, format) => ({
    heading,
    cell: (stage) => format(stage[key]),
    key: (stage) => stage[key],
    numeric: true,
  });
  const table = sortableTable(
    "Pipeline stages",
    [
      column("Stage", "stage", whole),
      { ...column("Device", "pool", (pool) => pools[pool].device), numeric: false },
      column("Layers", "layers", whole),
      column("Microbatches", "microbatches", whole),
      column("Memory (GiB)", "peak_memory_gib", number),
      ...RESOURCES.map(([key, label]) => column(label, `${key}_utilization`, percent)),
    ],
    { page: 16 },
  );
  table.show(stages);
  return table.element;
}

// The verdict first.
/** @param {Answer} answer */
export function findingsOf(answer) {
  const { setting, layout, figures, problem } = answer;
  if (problem) return [verdictCard("This cannot be estimated", true, "", el("p", { class: "lines" }, problem))];
  const about = `${compact(setting.parameters)} parameters on ${whole(setting.gpus)} GPUs`;
  if (!figures) return [verdictCard("This layout is illegal", true, about, el("p", {}, whyIllegal(answer)))];

  const runs = answer.outlook.memory_verdict !== "out_of_memory";
  const headline = runs
    ? `Bottleneck: ${BOTTLENECKS[figures.bottleneck].label.toLowerCase()}`
    : `This ${figures.fits ? "will run out of" : "does not fit in"} memory`;
  const usable = fullestPool(answer).usable_memory_gib;
  /** @type {Result} */
  const point = { ...figures, ...answer.outlook };
  return [
    verdictCard(
      headline,
      !runs,
      `${about} · ${degreesOf(layout)}`,
      notes(warningsOf(point)),
      el("p", {}, runs ? ADVICE[figures.bottleneck] : whyItDoesNotFit(answer, figures)),
      tiles(tilesOf(point)),
      notes(answer.gaps),
    ),
    card(
      "Utilisation of each device",
      null,
      box("pool-loads", ...answer.pools.map(poolMeters)),
      muted("Work over peak rate times step time, on the pool's busiest GPU or link. For memory, tensors over usable."),
    ),
    box(
      "grid",
      card("Where the step's time goes", null, ...breakdown(TIME_PARTS, figures, seconds)),
      card(
        "Memory on the fullest GPU",
        null,
        ...breakdown(MEMORY_PARTS, figures, (value) => `${number(value)} GiB`, usable),
        muted(`The mark is the usable ${number(usable)} GiB.`),
      ),
    ),
    ...(answer.stages.length > 1 ? [card("Pipeline stages", null, stageTable(answer))] : []),
  ];
}
