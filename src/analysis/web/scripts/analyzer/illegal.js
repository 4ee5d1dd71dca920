// An illegal layout, in the form's own words, with the nearest legal values.
import { labelOf, POINT_FIELDS } from "analyzer/fields.js";
import { button } from "pages/dom.js";
import { listed } from "pages/format.js";

/** @typedef {import("analyzer/engine.js").Answer} Answer */

const MOST_OFFERED = 4;

/** @type {Record<string, string>} */
const SPELT = { "": "nothing", true: "on", false: "off" };

// What rules name beside keys.
/** @type {Record<string, string>} */
const OTHER_FIGURES = {
  gpus: "the number of GPUs",
  stage_gpus: "the number of GPUs in a stage",
  cluster: "the cluster",
  parts: "the number of chunks listed",
  entries: "the number of entries",
  sum: "their sum",
};

/** @param {Answer} answer */
export function whyIllegal({ asks = "", named }) {
  const rule = asks
    .replace(/\b(\w+_\w+|e?tp|v?pp|[cde]p|ffn|zero)\b/g, labelOf)
    .replace(/\bgpus\b/, "GPUs")
    .replaceAll(" x ", " × ");
  const figures = Object.entries(named).map(([key, value]) => `${OTHER_FIGURES[key] ?? labelOf(key)} is ${value}`);
  return `${rule[0].toUpperCase()}${rule.slice(1)}.${figures.length > 0 ? ` Here ${listed(figures)}.` : ""}`;
}

/**
 * The inputs to mark, and the repairs to offer. The input that was typed in last is the likeliest culprit, and then
 * those that have a value.
 * @param {Answer} answer @param {import("analyzer/state.js").State} state @param {string} lastTyped
 */
export function culprits({ named = {}, repairs = [] }, state, lastTyped) {
  /** @param {string[]} keys */
  const suspicion = (keys) => (keys.includes(lastTyped) ? 2 : 0) + (keys.some((key) => state.get(key)) ? 1 : 0);
  const offered = [...repairs]
    .sort((one, other) => suspicion(Object.keys(other)) - suspicion(Object.keys(one)))
    .slice(0, MOST_OFFERED);
  const keys = Object.keys(offered[0] ?? named).filter((key) => POINT_FIELDS.some((field) => field.key === key));
  const pools = offered.length === 0 && ("gpus" in named || "cluster" in named) ? state.pools() : [];
  return { offered, inputs: [...keys, ...pools.map((pool) => `${pool}.gpus`)] };
}

/** @param {Record<string, string>} repair @param {(repair: Record<string, string>) => void} apply */
export function repairButton(repair, apply) {
  const changes = Object.entries(repair).map(([key, value]) => `${labelOf(key)} to ${SPELT[value] ?? value}`);
  return button(`Set ${listed(changes)}`, () => apply(repair), "repair");
}
