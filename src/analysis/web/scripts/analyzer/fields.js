// The analyzer's inputs. Each is a key of the spec, and what is typed lives under that name in the address's fragment.
import { catalogue } from "analyzer/catalogue.js";
import { exact } from "pages/format.js";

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
 * @property {boolean} [typed] whether it is typed in even if it has choices, so that it can be left empty
 */

// These keep the value of the listed model or the default. Every other key of a section has an input.
const WITHOUT_INPUT = `max_positions gated_mlp tied_embeddings shared_expert_ffn dense_layers q_lora_rank kv_lora_rank
  rope_head_dim norm positions qkv_bias linear_bias dropout qk_norm embedding_norm router_bias norms_per_layer
  value_head_dim wide_qk_norm attention_gate keys_as_values attention_sinks shared_expert_gate sliding_kv_heads
  sliding_head_dim index_heads index_head_dim linear_key_head_dim linear_value_head_dim mamba_head_dim mamba_groups
  expert_groups top_groups grad_dtype gpu_mtbf checkpoint_time restart_time`.split(/\s+/);

/**
 * The fields that are laid out here, then a folded one for each of the section's other keys.
 * @param {"model" | "training" | "layout"} section @param {Field[]} fields @returns {Field[]}
 */
function withOtherKeys(section, fields) {
  const others = Object.entries(catalogue.defaults[section])
    .filter(([key]) => !WITHOUT_INPUT.includes(key) && !fields.some((field) => field.key === key))
    .map(([key, usual]) => ({
      key,
      label: key[0].toUpperCase() + key.slice(1).replace(/_/g, " "),
      rare: true,
      // A model's own value stands unless another is typed.
      ...(section === "model" || !usual ? { typed: true } : { usual }),
    }));
  return [...fields, ...others];
}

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
  { key: "placement", label: "Pools take", usual: "stages", rare: true },
  { key: "cp_comm", label: "CP exchange", usual: "p2p", rare: true },
  { key: "etp", label: "Expert TP", rare: true },
  { key: "moe_dispatcher", label: "Dispatcher", usual: "alltoall", rare: true },
  { key: "rank_order", label: "Rank order", usual: "tp-cp-ep-dp-pp", rare: true },
  { key: "ends_as_layers", label: "Ends as layers", usual: "false", rare: true },
]);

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
  if (words.length > 0) return position(text);
  const value = /^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) * size : NaN;
  if (!(value >= least && value <= most) || (whole && !Number.isInteger(value))) {
    throw new FieldProblem(
      name,
      `${label} must be a ${whole ? "whole " : ""}number from ${exact(least / size)} to ${exact(most / size)}.`,
    );
  }
  return value;
}
