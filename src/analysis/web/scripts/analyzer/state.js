// What the reader has typed, as the engine's request and as a spec. The two are made side by side so that they agree.
import { catalogue } from "analyzer/catalogue.js";
import {
  DEVICE_FIELDS,
  engineValue,
  FieldProblem,
  labelOf,
  LAYOUT_FIELDS,
  listedWords,
  MODEL_FIELDS,
  POINT_FIELDS,
  POOL_FIELDS,
  TRAINING_FIELDS,
} from "analyzer/fields.js";
import { typedNumber } from "pages/format.js";

/** @typedef {import("analyzer/fields.js").Field} Field */
/** @typedef {import("analyzer/catalogue.js").EngineRecord} EngineRecord */
// Spec keys with their values as YAML.
/** @typedef {Record<string, string>} SpecKeys */

const EXAMPLE = "model=llama-3-70b&pool1=h100-sxm&pool1.gpus=512&tp=8&pp=4&vpp=5&zero=1&sequence_parallel=true";
const EXPERT_KEYS = Object.keys(catalogue.keys).filter((key) => catalogue.keys[key].needs === "experts");
const PEAKS = ["bf16", "fp16", "fp8", "int8", "fp4", "fp32"];

/** @param {SpecKeys} keys */
const flowMap = (keys) =>
  `{${Object.entries(keys)
    .map(([key, text]) => `${key}: ${text}`)
    .join(", ")}}`;

/** @param {Record<string, unknown>} table @param {string} name */
const lists = (table, name) => Object.keys(table).includes(name);

export class State {
  /** @param {string} fragment */
  constructor(fragment) {
    this.typed = new URLSearchParams(fragment || EXAMPLE);
    if (!this.typed.has("model")) this.typed.set("model", "llama-3-70b");
    if (!this.typed.has("pool1")) this.typed.set("pool1", "h100-sxm");
  }

  /** @param {string} name */
  get(name) {
    return this.typed.get(name) ?? "";
  }

  /** @param {string} name @param {string} text */
  set(name, text) {
    if (text === "") this.typed.delete(name);
    else this.typed.set(name, text);
  }

  // A default is left out of the address.
  /** @param {Record<string, unknown>} values of the model's, the training's or the layout's keys */
  assign(values) {
    for (const { key, usual } of POINT_FIELDS)
      if (key in values) this.set(key, String(values[key]) === usual ? "" : String(values[key]));
  }

  /** "pool1", "pool2" and so on. */
  pools() {
    const names = [];
    while (names.length < catalogue.most_pools && this.typed.has(`pool${names.length + 1}`))
      names.push(`pool${names.length + 1}`);
    return names;
  }

  // The later pools move up.
  /** @param {number} number from 1 */
  removePool(number) {
    this.typed = new URLSearchParams(
      [...this.typed].flatMap(([name, text]) => {
        const [, pool, rest] = /^pool(\d+)(.*)$/.exec(name) ?? [];
        if (Number(pool) === number) return [];
        return [[Number(pool) > number ? `pool${Number(pool) - 1}${rest}` : name, text]];
      }),
    );
  }

  /** Whether the model is a family, for which the reader gives the size. */
  hasOwnModel() {
    return catalogue.keys.family.choices.includes(this.get("model"));
  }

  /** Names in the fragment that no input has. */
  strayNames() {
    const poolKeys = [...POOL_FIELDS, ...DEVICE_FIELDS].map(({ key }) => `.${key}`);
    const names = [
      "model",
      ...POINT_FIELDS.map(({ key }) => key),
      ...this.pools().flatMap((pool) => ["", ...poolKeys].map((key) => pool + key)),
    ];
    return [...this.typed.keys()].filter((name) => !names.includes(name));
  }

  /**
   * Puts the fields that have a value into `record`, and returns them as a spec writes them.
   * @param {Field[]} fields @param {EngineRecord} record @param {(field: Field) => string | undefined} usualOf
   */
  read(fields, record, prefix = "", usualOf = (field) => field.usual) {
    /** @type {SpecKeys} */
    const spec = {};
    for (const field of fields) {
      const text = this.get(prefix + field.key) || usualOf(field);
      if (text === undefined) continue;
      const value = engineValue(field, prefix + field.key, text);
      for (const key of [field.key, ...(field.twins ?? [])]) {
        record[key] = value;
        const plain = Number.isNaN(typedNumber(text)) ? text.toLowerCase() : typedNumber(text);
        if (typeof value === "string") spec[key] = JSON.stringify(value);
        else spec[key] = Array.isArray(value) ? `[${listedWords(text).join(", ")}]` : plain + (field.suffix ?? "");
      }
    }
    return spec;
  }

  model() {
    const name = this.get("model");
    const own = this.hasOwnModel();
    if (!own && !lists(catalogue.models, name))
      throw new FieldProblem("model", `There is no model called “${name}”. Choose one.`);
    /** @type {EngineRecord} */
    const record = own ? { family: catalogue.keys.family.choices.indexOf(name) } : { ...catalogue.models[name] };
    if (!own && this.get("parameters"))
      throw new FieldProblem("parameters", "To ask for a size, choose a model of your own.");
    const spec = this.read(MODEL_FIELDS, record);
    if (!record.experts) {
      const idle = EXPERT_KEYS.find((key) => key in spec);
      if (idle) throw new FieldProblem(idle, `Settings such as ${labelOf(idle)} need experts. Give some, or clear it.`);
      for (const key of EXPERT_KEYS) delete record[key];
    }
    if (own) return { record, yaml: flowMap({ family: name, ...spec }) };
    if (Object.keys(spec).length === 0) return { record, yaml: name };
    // A spec would let these follow the sizes that were changed. On the page they stay as they are shown.
    const kept = ["ffn", "kv_heads", "head_dim", "expert_ffn"]
      .filter((key) => record[key])
      .map((key) => [key, String(record[key])]);
    return { record, yaml: flowMap({ base: name, ...Object.fromEntries(kept), ...spec }) };
  }

  /** @param {string} pool */
  pool(pool) {
    const name = this.get(pool);
    if (!lists(catalogue.devices, name))
      throw new FieldProblem(pool, `There is no device called “${name}”. Choose one.`);
    const record = { ...catalogue.devices[name].record };
    const custom = name === "custom";
    // A custom device has no base, so its spec gives every figure.
    /** @param {Field} field */
    const usualOf = ({ key, size = 1, usual }) =>
      usual ?? (custom && record[key] ? String(record[key] / size) : undefined);
    const device = this.read(DEVICE_FIELDS, record, `${pool}.`, usualOf);
    // The runs that were measured on a device say less of one with other figures.
    const listed = catalogue.devices[name].record;
    if (!custom && DEVICE_FIELDS.some(({ key }) => Math.abs(record[key] - listed[key]) > 1e-9 * listed[key]))
      record.name += " (changed)";
    const peaks = PEAKS.filter((key) => key in device).map((key) => [key, device[key]]);
    for (const key of PEAKS) delete device[key];
    if (peaks.length > 0) device.compute = flowMap(Object.fromEntries(peaks));
    const changed = Object.keys(device).length > 0;
    const yaml = custom ? flowMap(device) : changed ? flowMap({ base: name, ...device }) : name;
    return { record, yaml: flowMap({ device: yaml, ...this.read(POOL_FIELDS, record, `${pool}.`, usualOf) }) };
  }

  // Throws FieldProblem.
  /** @param {boolean} withLayout whether the layout's inputs are read */
  describe(withLayout = true) {
    const model = this.model();
    const pools = this.pools().map((pool) => this.pool(pool));
    /** @type {EngineRecord[]} */
    const [training, layout] = [{}, {}];
    const trainingSpec = this.read(TRAINING_FIELDS, training);
    Object.assign(training, catalogue.stacks[trainingSpec.stack]);
    const layoutSpec = withLayout ? this.read(LAYOUT_FIELDS, layout) : {};
    for (const { key, usual } of LAYOUT_FIELDS)
      if (layoutSpec[key] === usual && key !== "tp" && key !== "pp") delete layoutSpec[key];
    for (const { key, usual, rare } of TRAINING_FIELDS)
      if (rare && !this.get(key) && usual && key !== "stack") delete trainingSpec[key];

    const sections = {
      model: model.record,
      training,
      layout,
      ...catalogue.track_records,
      ...Object.fromEntries(pools.map(({ record }, index) => [`pool${index}`, record])),
    };
    const request = Object.entries(sections).flatMap(([section, record]) =>
      Object.entries(record).map(([key, value]) => `${section}.${key}=${value}`),
    );
    const spec = [
      ...(catalogue.profile
        ? [`# Give --profile ${catalogue.profile.replace(/\s/g, " ")} with this spec, as the page was given.`]
        : []),
      `model: ${model.yaml}`,
      "cluster:",
      "  pools:",
      ...pools.map(({ yaml }) => `    - ${yaml}`),
      `training: ${flowMap(trainingSpec)}`,
      `layout: ${flowMap(layoutSpec)}`,
      "",
    ];
    return { request: request.join("\n"), spec: spec.join("\n") };
  }
}
