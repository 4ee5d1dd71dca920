// How the result columns are named, coloured and summed up, in the report and in the analyzer alike.
import { compact, exact, inWords, known, number, percent, percentTick, seconds, whole } from "pages/format.js";
import { BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION } from "pages/palette.js";

// One point, by column name.
/** @typedef {Record<string, any>} Result */

/** @type {Record<string, {label: string, color: string, shape: string, letter: string}>} */
export const BOTTLENECKS = {
  compute: { label: "Compute", color: BLUE, shape: "circle", letter: "C" },
  local_bandwidth: { label: "Local bandwidth", color: SKY, shape: "rect", letter: "L" },
  network: { label: "Network", color: ORANGE, shape: "triangle", letter: "N" },
  pipeline_bubble: { label: "Pipeline bubble", color: PURPLE, shape: "rectRot", letter: "P" },
  host_link: { label: "Host link", color: GREEN, shape: "star", letter: "H" },
  memory: { label: "Out of memory", color: GREY, shape: "circle", letter: "M" },
};

/** @typedef {{name: string, label: string, color: string, rare?: boolean}} Part */

/** @type {Part[]} */
export const TIME_PARTS = [
  { name: "time_compute_s", ...BOTTLENECKS.compute },
  { name: "time_local_bandwidth_s", ...BOTTLENECKS.local_bandwidth },
  { name: "time_network_intra_node_s", label: "Network in a node", color: ORANGE },
  { name: "time_network_inter_node_s", label: "Network between nodes", color: VERMILION },
  { name: "time_pipeline_bubble_s", ...BOTTLENECKS.pipeline_bubble },
  { name: "time_host_link_s", ...BOTTLENECKS.host_link, rare: true },
];

/** @type {Part[]} */
export const MEMORY_PARTS = [
  { name: "memory_weights_gib", label: "Weights", color: BLUE },
  { name: "memory_gradients_gib", label: "Gradients", color: SKY },
  { name: "memory_optimizer_gib", label: "Optimizer", color: GREEN },
  { name: "memory_activations_gib", label: "Activations", color: ORANGE },
  { name: "memory_buffers_gib", label: "Buffers", color: GREY },
];

/**
 * @typedef {{title: string, unit?: string, format?: (value: number) => string, tick?: (value: number) => string}} Look
 */

/** @type {Record<string, Look>} */
const LOOKS = {
  tokens_per_s: { title: "Throughput", unit: "tokens/s", format: whole },
  step_time_s: { title: "Step time", unit: "s", format: number },
  mfu: { title: "MFU", format: percent, tick: percentTick },
  peak_memory_gib: { title: "Peak memory", unit: "GiB", format: number },
  cost_per_billion_tokens: { title: "Cost", unit: "per billion tokens", format: number },
  train_days: { title: "Whole run", unit: "days", format: number },
  network: { title: "Network", unit: "Gb/s" },
  price: { title: "Price", unit: "per GPU-hour" },
  gpu_mtbf: { title: "GPU MTBF", unit: "s" },
  checkpoint_time: { title: "Checkpoint time", unit: "s" },
  restart_time: { title: "Restart time", unit: "s" },
  parameters: { title: "Parameters", format: compact, tick: compact },
  seq_len: { title: "Sequence", unit: "tokens" },
  gpus: { title: "GPUs" },
  gpus_per_node: { title: "GPUs per node" },
  micro_batch: { title: "Microbatch" },
  sequence_parallel: { title: "Seq. parallel" },
  zero: { title: "ZeRO" },
};

/** @param {string} name @returns {Required<Look>} */
export function lookOf(name) {
  const title = inWords(name).replace(/\b(e?tp|v?pp|[dce]p|kv|ffn|mlp)\b/gi, (word) => word.toUpperCase());
  return { unit: "", format: exact, tick: exact, ...(LOOKS[name] ?? { title: title.replace("Moe", "MoE") }) };
}

// "TP 4 × PP 2 × DP 8"
/** @param {Result} point */
export function degreesOf(point) {
  const grid = ["tp", "cp", "pp", "dp"].filter((name) => name !== "cp" || point.cp > 1);
  return (
    grid.map((name) => `${name.toUpperCase()}\u00a0${point[name]}`).join(" × ") +
    (point.ep > 1 ? `, EP\u00a0${point.ep}` : "")
  );
}

// The rest of a layout, where it departs from the defaults.
/** @param {Result} point */
export function optionsOf(point) {
  return [
    `microbatch ${point.micro_batch}`,
    point.vpp > 1 && `VPP ${point.vpp}`,
    point.ep > 1 && point.etp !== point.tp && `ETP ${point.etp}`,
    point.schedule !== "1f1b" && point.schedule,
    point.split !== "even" && `${point.split} split`,
    point.ends_as_layers && "ends as layers",
    point.placement !== "stages" && `pools as ${point.placement}`,
    point.sequence_parallel && "sequence parallel",
    point.recompute !== "none" && `${point.recompute} recompute`,
    point.zero > 0 && `ZeRO ${point.zero}`,
    point.tp_overlap && "TP overlap",
    point.dp_overlap && "DP overlap",
    point.ep_overlap && "EP overlap",
    point.optimizer_offload && "optimizer offload",
    point.ep > 1 && point.moe_dispatcher !== "alltoall" && point.moe_dispatcher,
    point.recompute_layers > 0 && `${point.recompute_layers} layers recomputed`,
    point.recompute_modules && `recomputes ${point.recompute_modules}`,
    point.offload_layers > 0 && `${point.offload_layers} layers offloaded`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @type {Record<string, string>} */
export const MEMORY_VERDICTS = { fits: "fits", tight: "tight", out_of_memory: "will not run" };

// Where four real runs in five would fall.
/** @param {Result} point */
export const rangeOf = (point) =>
  known(point.step_time_low_s) ? `${seconds(point.step_time_low_s)} to ${seconds(point.step_time_high_s)}` : "";

/** @param {Result} point */
export const reserveOf = (point) =>
  `With the context, NCCL's buffers and slack, it would reserve ${number(point.reserved_memory_gib)} GiB of ` +
  `${number(point.peak_memory_gib / point.memory_utilization)}.`;

// What a reader must know before trusting a point.
/** @param {Result} point */
export function warningsOf(point) {
  const needs = reserveOf(point);
  return [
    point.unmeasured &&
      `No measured run has ${point.unmeasured}, so the range of ${rangeOf(point)} a step is a rough guess. ` +
        "'ranksweep calibrate' fits your own runs.",
    point.memory_verdict === "tight" && `Memory is tight. ${needs} Slack can be given back, so it may or may not run.`,
    point.fits && point.memory_verdict === "out_of_memory" && `Its tensors fit, but it will not run. ${needs}`,
  ];
}

/** @param {Result} point */
export function tilesOf(point) {
  const verdict = point.fits ? MEMORY_VERDICTS[point.memory_verdict] : "";
  /** @type {import("pages/dom.js").Tile[]} */
  const figures = [
    ["Throughput", compact(point.tokens_per_s), "tokens/s"],
    ["Step time", seconds(point.step_time_s), "", rangeOf(point) && `80% of runs: ${rangeOf(point)}`],
    ["MFU", percent(point.mfu)],
    [
      "Peak memory",
      number(point.peak_memory_gib),
      "GiB",
      verdict && `${inWords(verdict)}: ${number(point.reserved_memory_gib)} GiB reserved`,
    ],
  ];
  if (known(point.train_days)) figures.push(["Whole run", number(point.train_days), "days"]);
  const inAll = known(point.cost) ? `${compact(point.cost)} for the whole run` : "";
  if (known(point.cost_per_billion_tokens))
    figures.push(["Cost", number(point.cost_per_billion_tokens), "per 1B tokens", inAll]);
  return figures;
}
