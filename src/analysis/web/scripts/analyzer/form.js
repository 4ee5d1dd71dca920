// The analyzer's inputs. An empty one shows, in grey, the value that is in force.
import { catalogue } from "analyzer/catalogue.js";
import { DEVICE_FIELDS, LAYOUT_FIELDS, MODEL_FIELDS, POOL_FIELDS, TRAINING_FIELDS } from "analyzer/fields.js";
import { box, button, card, checkbox, el, field, fill, fold, select } from "pages/dom.js";
import { withUnit } from "pages/format.js";

/** @typedef {import("analyzer/fields.js").Field} Field */
/** @typedef {import("pages/dom.js").Choice} Choice */

/** @param {number} value @param {number} size */
const inUnits = (value, size = 1) => String(Number((value / size).toPrecision(size === 1 ? 12 : 4)));

export class Form {
  /** @param {import("analyzer/state.js").State} state @param {() => void} changed @param {HTMLElement} search */
  constructor(state, changed, search) {
    this.state = state;
    this.changed = changed;
    this.search = search;
    this.element = el("form", { class: "stack", "aria-label": "Configuration", novalidate: "" });
    this.element.addEventListener("submit", (event) => event.preventDefault());
    // The folds that the reader opened.
    /** @type {Set<string>} */
    this.opened = new Set();
    this.build();
  }

  /** @param {string} name @returns {HTMLInputElement | null} */
  input(name) {
    return this.element.querySelector(`[name="${name}"]`);
  }

  /** @param {Field} about @param {string} prefix @param {import("analyzer/catalogue.js").EngineRecord} template */
  control({ key, label, unit, size, usual, typed }, prefix, template) {
    const name = prefix + key;
    const { flag, choices, meaning, whole } = catalogue.keys[key];
    const text = this.state.get(name);
    /** @param {string} value */
    const set = (value) => {
      this.state.set(name, value.trim());
      if (key === "parameters") this.leaveListedModel();
      this.changed();
    };
    if (flag && !typed)
      return checkbox(name, label, (text || usual) === "true", (on) => set(String(on) === usual ? "" : String(on)));
    if (choices.length > 0 && !typed) {
      return field(
        label,
        select(
          name,
          choices.map((choice) => [choice, choice]),
          text || (usual ?? ""),
          (choice) => set(choice === usual ? "" : choice),
        ),
      );
    }
    const placeholder = usual ?? (key in template ? inUnits(template[key], size) : "");
    const input = el("input", {
      name,
      placeholder,
      title: choices.length > 0 ? `${meaning} (${choices.join(", ")})` : meaning,
      inputmode: whole ? "numeric" : flag || choices.length > 0 ? "text" : "decimal",
      autocomplete: "off",
    });
    input.value = text;
    input.addEventListener("input", () => set(input.value));
    return field(withUnit(label, unit), input);
  }

  // The usual fields, then the rare ones in a fold.
  /** @param {string} summary @param {Field[]} fields @param {HTMLElement[]} leading */
  controls(summary, fields, leading = [], prefix = "", template = {}) {
    const [usual, rare] = [false, true].map((wanted) =>
      fields.filter((each) => Boolean(each.rare) === wanted).map((each) => this.control(each, prefix, template)),
    );
    const details = fold(summary, box(prefix ? "inputs pairs" : "inputs", ...rare));
    details.open =
      this.opened.has(prefix + summary) ||
      template === catalogue.devices.custom.record ||
      fields.some((each) => each.rare && this.state.get(prefix + each.key));
    details.addEventListener("toggle", () => this.opened[details.open ? "add" : "delete"](prefix + summary));
    return [box("inputs", ...leading, ...usual), details];
  }

  // Applies a change that adds or removes inputs.
  /** @param {string} focus the input that then has it @param {() => void} change */
  rebuild(focus, change) {
    change();
    this.build();
    this.input(focus)?.focus();
    this.changed();
  }

  // A template's menu, whose change clears what was typed over the last one.
  /** @param {string} name @param {string} label @param {Choice[]} choices @param {string[]} cleared */
  templateMenu(name, label, choices, cleared) {
    const menu = field(
      label,
      select(name, choices, this.state.get(name), (choice) =>
        this.rebuild(name, () => {
          this.state.set(name, choice);
          for (const each of cleared) this.state.set(each, "");
          if (name === "model" && this.state.hasOwnModel()) this.state.set("parameters", "7");
        }),
      ),
    );
    menu.classList.add("double");
    return menu;
  }

  modelCard() {
    /** @type {Choice[]} */
    const choices = [
      ["llama", "Your own, Llama-like"],
      ["gpt", "Your own, GPT-like"],
      ...Object.keys(catalogue.models).map((name) => /** @type {Choice} */ ([name, name])),
    ];
    const menu = this.templateMenu(
      "model",
      "Start from",
      choices,
      MODEL_FIELDS.map(({ key }) => key),
    );
    return card("Model", null, ...this.controls("More of the shape", MODEL_FIELDS, [menu]));
  }

  /** A size that is typed over a listed model asks for a model of that size in its family. */
  leaveListedModel() {
    const [listed, menu] = [catalogue.models[this.state.get("model")], this.input("model")];
    if (!listed || !menu) return;
    menu.value = catalogue.keys.family.choices[listed.family];
    this.state.set("model", menu.value);
  }

  clusterCard() {
    const { state } = this;
    const pools = state.pools();
    /** @type {Choice[]} */
    const choices = Object.entries(catalogue.devices).map(([name, { title }]) => [name, title]);
    const blocks = pools.map((pool, index) => {
      const cleared = [...DEVICE_FIELDS, ...POOL_FIELDS].filter(({ rare }) => rare).map(({ key }) => `${pool}.${key}`);
      const menu = this.templateMenu(
        pool,
        pools.length > 1 ? `Device of pool ${index + 1}` : "Device",
        choices,
        cleared,
      );
      const template = catalogue.devices[state.get(pool)]?.record ?? {};
      const remove = button("Remove", () => this.rebuild("pool1", () => state.removePool(index + 1)), "quiet remove");
      remove.setAttribute("aria-label", `Remove pool ${index + 1}`);
      return box(
        "pool",
        ...this.controls(
          "Memory, bandwidths and compute",
          [...DEVICE_FIELDS, ...POOL_FIELDS],
          [menu],
          `${pool}.`,
          template,
        ),
        pools.length > 1 && remove,
      );
    });
    const next = `pool${pools.length + 1}`;
    const add = button(
      "Add a pool",
      () =>
        this.rebuild(next, () => {
          state.set(next, "a100-sxm-80gb");
          state.set(`${next}.gpus`, state.get("pool1.gpus"));
        }),
      "quiet",
    );
    add.disabled = pools.length >= catalogue.most_pools;
    return card("Cluster", add, ...blocks);
  }

  build() {
    fill(
      this.element,
      this.modelCard(),
      this.clusterCard(),
      card("Training", null, ...this.controls("Stack and length of the run", TRAINING_FIELDS)),
      card("Layout", this.search, ...this.controls("Schedule and placement", LAYOUT_FIELDS)),
    );
  }

  // Shows what the engine filled in.
  /** @param {import("pages/results.js").Result} resolved */
  showResolved(resolved) {
    for (const { key, size, usual } of [...MODEL_FIELDS, ...LAYOUT_FIELDS]) {
      const value = resolved[key];
      const shown = typeof value !== "number" ? String(value ?? "") : value > 0 ? inUnits(value, size) : "";
      if (!usual) this.input(key)?.setAttribute("placeholder", shown);
    }
  }

  // Marks the input that is wrong, or none.
  /** @param {string | undefined} name */
  showInvalid(name) {
    for (const input of this.element.querySelectorAll("[name]"))
      input.setAttribute("aria-invalid", String(input.getAttribute("name") === name));
  }
}
