// The analyzer's inputs. Each is a key of the spec, and what is typed lives under that name in the address's fragment.
import { catalogue } from "analyzer/catalogue.js";
import { exact, inWords, typedNumber } from "pages/format.js";

/**
 * @typedef {object} Field
 * @property {string} key
 * @property {string} label
 * @property {string} [unit] that the reader types in
 * @property {number} [size] of that unit, in the engine's
 * @property {string} [suffix] that unit as a spec writes it
 * @property {string} [usual] the value when none is typed
 * @property {string[]} [twins] other keys that take the same value
 * @property {boolean} [rare] whether it is folded away
 * @property {boolean} [extra] whether it shows only once it has a value, or was asked for
 */

const ACRONYMS = /\b(cuda|gpu|mtp|mlp|ffn|qkv?|kv|[cdet]p|fp\d|bf16)\b/gi;

/**
 * The fields that are laid out here, then an extra one for each of the section's other keys.
 * @param {"model" | "training" | "layout"} section @param {Field[]} fields @returns {Field[]}
 */
function withOtherKeys(section, fields) {
  const others = Object.entries(catalogue.defaults[section])
    .filter(([key]) => !fields.some((field) => field.key === key))
    .map(([key, usual]) => ({
      key,
      label: inWords(key)
        .replace(ACRONYMS, (word) => word.toUpperCase())
        .replace(/lora/i, "LoRA"),
      rare: true,
      extra: true,
      // A model's own value stands unless another is typed.
      ...(section !== "model" && usual && { usual }),
    }));
  return [...fields, ...others];
}

const EXTRA_SECONDS = { unit: "s", suffix: " s", rare: true, extra: true };

/** @type {Field[]} */
export const MODEL_FIELDS = withOtherKeys("model", [
  { key: "parameters", label: "Parameters", unit: "billions", size: 1e9, suffix: "B" },
  { key: "layers", label: "Layers" },
  { key: "hidden", label: "Hidden size" },
  { key: "heads", label: "Heads" },
  { key: "kv_heads", label: "KV heads", rare: true },
  { key: "head_dim", label: "Head width", rare: true },
  { key: "ffn", label: "MLP width", rare: true },
  { key: "vocab", label: "Vocabulary", rare: true },
  { key: "experts", label: "Experts", rare: true },
  { key: "top_k", label: "Top k", rare: true },
  { key: "expert_ffn", label: "Expert width", rare: true },
]);

/** @type {Field[]} */
export const TRAINING_FIELDS = withOtherKeys("training", [
  { key: "seq_len", label: "Sequence", unit: "tokens", usual: "8192" },
  { key: "global_batch", label: "Batch", unit: "sequences", usual: "512" },
  { key: "dtype", label: "Dtype", usual: "bf16" },
  { key: "stack", label: "Stack", usual: "megatron-core", rare: true },
  { key: "tokens", label: "Tokens", unit: "billions", size: 1e9, suffix: "B", rare: true },
  { key: "flash_attention", label: "Flash attention", usual: "true", rare: true },
  { key: "gpu_mtbf", label: "GPU MTBF", unit: "hours", size: 3600, suffix: " h", rare: true, extra: true },
  { key: "checkpoint_time", label: "Checkpoint time", ...EXTRA_SECONDS },
  { key: "restart_time", label: "Restart time", ...EXTRA_SECONDS },
]);

const TFLOPS = { unit: "TFLOP/s", size: 1e12, suffix: " TFLOP/s", rare: true };
const GIGABYTES = { unit: "GB/s", size: 1e9, suffix: " GB/s", rare: true };

/** @type {Field[]} */
export const DEVICE_FIELDS = [
  {
    key: "usable_memory",
    label: "Usable memory",
    unit: "GiB",
    size: 2 ** 30,
    suffix: " GiB",
    twins: ["memory"],
    rare: true,
  },
  { key: "memory_bandwidth", label: "Local bandwidth", ...GIGABYTES },
  { key: "bf16", label: "16-bit compute", twins: ["fp16"], ...TFLOPS },
  { key: "fp8", label: "8-bit compute", twins: ["int8"], ...TFLOPS },
  { key: "fp4", label: "4-bit compute", ...TFLOPS },
  { key: "fp32", label: "32-bit compute", ...TFLOPS },
  { key: "link", label: "Link in a node", ...GIGABYTES },
];

/** @type {Field[]} */
export const POOL_FIELDS = [
  { key: "gpus", label: "GPUs", usual: "8" },
  { key: "network", label: "Network per GPU", unit: "Gb/s", size: 1e9 / 8, suffix: " Gb/s", rare: true },
  { key: "gpus_per_node", label: "GPUs in a node", rare: true },
  { key: "host_link", label: "Link to the host", ...GIGABYTES },
  { key: "host_memory", label: "Host memory", unit: "GiB", size: 2 ** 30, suffix: " GiB", rare: true },
  { key: "price", label: "Price of a GPU-hour", rare: true },
];

/** @type {Field[]} */
export const LAYOUT_FIELDS = withOtherKeys("layout", [
  { key: "tp", label: "Tensor", unit: "TP", usual: "1" },
  { key: "pp", label: "Pipeline", unit: "PP", usual: "1" },
  { key: "dp", label: "Data", unit: "DP" },
  { key: "cp", label: "Context", unit: "CP", usual: "1" },
  { key: "ep", label: "Expert", unit: "EP", usual: "1" },
  { key: "vpp", label: "Chunks", unit: "VPP", usual: "1" },
  { key: "micro_batch", label: "Microbatch", usual: "1" },
  { key: "recompute", label: "Recompute", usual: "none" },
  { key: "zero", label: "ZeRO stage", usual: "0" },
  { key: "sequence_parallel", label: "Seq. parallel", usual: "false" },
  { key: "tp_overlap", label: "TP overlap", usual: "false" },
  { key: "dp_overlap", label: "DP overlap", usual: "false" },
  { key: "schedule", label: "Schedule", usual: "1f1b", rare: true },
  { key: "split", label: "Split of layers", usual: "even", rare: true },
  { key: "placement", label: "Placement of pools", usual: "stages", rare: true },
  { key: "cp_comm", label: "CP exchange", usual: "p2p", rare: true },
  { key: "etp", label: "Expert TP", rare: true },
  { key: "moe_dispatcher", label: "Dispatcher", usual: "alltoall", rare: true },
  { key: "rank_order", label: "Rank order", usual: "tp-cp-ep-dp-pp", rare: true },
  { key: "ends_as_layers", label: "Ends as layers", usual: "false", rare: true },
]);

export const POINT_FIELDS = [...MODEL_FIELDS, ...TRAINING_FIELDS, ...LAYOUT_FIELDS];

// A key as the form names it, such as "Tensor (TP)". Any other word stays as it is.
/** @param {string} key */
export function labelOf(key) {
  const { label = key, unit = "" } = POINT_FIELDS.find((field) => field.key === key) ?? {};
  return /^[A-Z]+$/.test(unit) ? `${label} (${unit})` : label;
}

/** What is wrong with one input. */
export class FieldProblem extends Error {
  /** @param {string} name of the input @param {string} message */
  constructor(name, message) {
    super(message);
    this.input = name;
  }
}

// A plain list, typed with spaces or commas between its words.
/** @param {string} text */
export const listedWords = (text) => text.toLowerCase().match(/[^\s,[\]]+/g) ?? [];

// The engine's number, list of numbers or text for what was typed.
/** @param {Field} field @param {string} name of the input @param {string} text */
export function engineValue({ key, label, size = 1 }, name, text) {
  const { least, most, whole, flag, list, choices } = catalogue.keys[key];
  if (catalogue.keys[key].text) return text.replace(/\s/g, " "); // The engine reads it.
  const words = flag ? ["false", "true"] : choices;
  /** @param {string} word */
  const position = (word) => {
    if (!words.includes(word))
      throw new FieldProblem(name, `${label} cannot be “${word}”. Choose from ${words.join(", ")}.`);
    return words.indexOf(word);
  };
  if (list) return listedWords(text).map(position);
  if (words.length > 0) return position(text.toLowerCase());
  const value = typedNumber(text) * size;
  if (!(value >= least && value <= most) || (whole && !Number.isInteger(value))) {
    throw new FieldProblem(
      name,
      `${label} must be a ${whole ? "whole " : ""}number from ${exact(least / size)} to ${exact(most / size)}.`,
    );
  }
  return value;
}
