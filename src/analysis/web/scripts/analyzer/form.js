// The analyzer's inputs. An empty one shows, in grey, the value that is in force.
import { catalogue } from "analyzer/catalogue.js";
import {
  DEVICE_FIELDS,
  LAYOUT_FIELDS,
  MODEL_FIELDS,
  POINT_FIELDS,
  POOL_FIELDS,
  TRAINING_FIELDS,
} from "analyzer/fields.js";
import { box, button, card, checkbox, el, field, fill, fold, select } from "pages/dom.js";
import { counted, withUnit } from "pages/format.js";

/** @typedef {import("analyzer/fields.js").Field} Field */
/** @typedef {import("pages/dom.js").Choice} Choice */

/** @param {number} value @param {number} size */
const inUnits = (value, size = 1, digits = 12) => String(Number((value / size).toPrecision(size === 1 ? 12 : digits)));

const MOST_UNFOLDED = 4;

export class Form {
  /**
   * @param {import("analyzer/state.js").State} state
   * @param {(step?: import("analyzer/analyzer.js").Step) => void} changed
   * @param {{config: HTMLElement, search: HTMLElement, progress: HTMLElement}} parts that outlast a rebuild
   */
  constructor(state, changed, parts) {
    this.state = state;
    this.changed = changed;
    this.parts = parts;
    this.lastTyped = "";
    // The listed model that a typed size took the place of.
    this.replaced = "";
    // What a menu cleared, for as long as only that menu changes.
    /** @type {import("analyzer/analyzer.js").Step | undefined} */
    this.clearing = undefined;
    this.element = el("form", { class: "stack", "aria-label": "Configuration", novalidate: "" });
    this.element.addEventListener("submit", (event) => event.preventDefault());
    // The folds that the reader opened or closed, and the extra fields that the reader asked for.
    /** @type {Map<string, boolean>} */
    this.opened = new Map();
    /** @type {Set<string>} */
    this.added = new Set();
    this.build();
  }

  /** @param {string} name @returns {HTMLInputElement | null} */
  input(name) {
    return this.element.querySelector(`[name="${name}"]`);
  }

  // The same, with its fold opened.
  /** @param {string} name */
  reveal(name) {
    this.input(name)?.closest("details")?.setAttribute("open", "");
    return this.input(name);
  }

  /** @param {Field} about @param {string} prefix @param {import("analyzer/catalogue.js").EngineRecord} template */
  control({ key, label, unit, size, usual }, prefix, template) {
    const name = prefix + key;
    const { flag, list, choices, meaning, whole } = catalogue.keys[key];
    const text = this.state.get(name);
    /** @param {string} value */
    const set = (value) => {
      this.state.set(name, value.trim());
      this.lastTyped = name;
      this.clearing = undefined;
      if (key === "parameters") this.followTypedSize();
      this.changed();
    };
    if (flag && usual)
      return checkbox(name, label, (text || usual) === "true", (on) => set(String(on) === usual ? "" : String(on)));
    const words = flag ? ["false", "true"] : choices;
    if (words.length > 0 && !list && !catalogue.keys[key].text) {
      /** @type {Choice[]} */
      const entries = [...(usual ? [] : [""]), ...words].map((word) => [word, word]);
      const menu = select(name, entries, text || (usual ?? ""), (choice) => set(choice === usual ? "" : choice));
      menu.title = meaning;
      return field(label, menu);
    }
    const placeholder = usual ?? (key in template ? inUnits(template[key], size) : "");
    const input = el("input", {
      name,
      placeholder,
      title: choices.length > 0 ? `${meaning} (${choices.join(", ")})` : meaning,
      inputmode: whole ? "numeric" : list || catalogue.keys[key].text ? "text" : "decimal",
      autocomplete: "off",
    });
    input.value = text;
    input.addEventListener("input", () => set(input.value));
    return field(withUnit(label, unit), input);
  }

  // Most of a spec's keys wait in this menu, which keeps the form short.
  /** @param {string} summary of their fold @param {Field[]} fields */
  extrasMenu(summary, fields) {
    /** @type {Choice[]} */
    const choices = fields.map(({ key, label }) => [key, `${label}: ${catalogue.keys[key].meaning}`]);
    choices.sort(([, one], [, other]) => one.localeCompare(other));
    const menu = select(`more of ${summary}`, [["", `${choices.length} more…`], ...choices], "", () => {});
    const add = () => menu.value && this.rebuild(menu.value, () => this.added.add(menu.value));
    return box("extras", field("Another setting", menu), button("Add", add));
  }

  // The usual fields, then the rare ones in a fold.
  /** @param {string} summary @param {Field[]} fields @param {HTMLElement[]} leading */
  controls(summary, fields, leading = [], prefix = "", template = {}) {
    const given = fields.filter(({ key, rare }) => rare && this.state.get(prefix + key));
    for (const { key } of given) this.added.add(key);
    const waiting = fields.filter(({ key, extra }) => extra && !this.added.has(key));
    const [usual, rare] = [false, true].map((wanted) =>
      fields
        .filter((each) => Boolean(each.rare) === wanted && !waiting.includes(each))
        .map((each) => this.control(each, prefix, template)),
    );
    const details = fold(
      summary,
      box(prefix ? "inputs pairs" : "inputs", ...rare),
      waiting.length > 0 && this.extrasMenu(summary, waiting),
    );
    const isCustom = template === catalogue.devices.custom.record;
    // A config sets dozens, and those need not fill the form.
    const hasFew = given.length > 0 && given.length <= MOST_UNFOLDED;
    details.open = this.opened.get(prefix + summary) ?? (isCustom || hasFew);
    details.firstChild?.addEventListener("click", () => this.opened.set(prefix + summary, !details.open));
    return [box("inputs", ...leading, ...usual), details];
  }

  // Applies a change that adds or removes inputs.
  /** @param {string} focus the input that then has it @param {() => void} change */
  rebuild(focus, change) {
    change();
    this.build();
    this.reveal(focus)?.focus();
    if (this.clearing?.at !== focus) this.clearing = undefined;
    this.changed(this.clearing);
  }

  // A template's menu, whose change clears what was typed over the last one.
  /** @param {string} name @param {string} label @param {Choice[]} choices @param {string[]} cleared */
  templateMenu(name, label, choices, cleared) {
    const menu = field(
      label,
      select(name, choices, this.state.get(name), (choice) =>
        this.rebuild(name, () => {
          const lost = cleared.filter((each) => this.state.get(each)).length;
          const remark = `That cleared ${counted(lost, "typed figure")}.`;
          if (lost > 0 && this.clearing?.at !== name)
            this.clearing = { remark, at: name, before: String(this.state.typed) };
          this.state.set(name, choice);
          for (const each of cleared) this.state.set(each, "");
          if (name !== "model") return;
          this.replaced = "";
          for (const each of cleared) this.added.delete(each);
          if (this.state.hasOwnModel()) this.state.set("parameters", "7");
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
    return card("Model", this.parts.config, ...this.controls("More of the shape", MODEL_FIELDS, [menu]));
  }

  /** A size that is typed over a listed model asks for one of that size in its family, until it is cleared again. */
  followTypedSize() {
    const { state } = this;
    const listed = catalogue.models[state.get("model")];
    if (listed && state.get("parameters")) {
      this.replaced = state.get("model");
      state.set("model", catalogue.keys.family.choices[listed.family]);
    } else if (this.replaced && !state.get("parameters")) {
      state.set("model", this.replaced);
      this.replaced = "";
    }
    Object.assign(this.input("model") ?? {}, { value: state.get("model") });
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
      card("Training", null, ...this.controls("Stack, precision and more", TRAINING_FIELDS)),
      card("Layout", this.parts.search, this.parts.progress, ...this.controls("Schedule and more", LAYOUT_FIELDS)),
    );
  }

  // Shows what the engine filled in.
  /** @param {import("pages/results.js").Result} resolved */
  showResolved(resolved) {
    for (const { key, size, usual } of POINT_FIELDS) {
      const [value, input] = [resolved[key], this.input(key)];
      const shown = typeof value !== "number" ? String(value ?? "") : value > 0 ? inUnits(value, size, 4) : "";
      if (usual || !input) continue;
      if (input instanceof HTMLSelectElement) input.options[0].text = input.value ? "(unchanged)" : `(${shown})`;
      else input.setAttribute("placeholder", shown);
    }
  }

  /** @param {string[]} wrong the inputs to mark @param {string[]} unused those whose value has no effect */
  mark(wrong, unused = []) {
    for (const hint of this.element.querySelectorAll(".hint")) hint.remove();
    for (const input of this.element.querySelectorAll("[name]")) {
      const name = input.getAttribute("name") ?? "";
      input.setAttribute("aria-invalid", String(wrong.includes(name)));
      input.classList.toggle("unused", unused.includes(name));
    }
    for (const name of wrong) this.reveal(name);
  }

  // Below that input's group, until the next `mark`.
  /** @param {string} name @param {...import("pages/dom.js").Child} contents */
  hint(name, ...contents) {
    this.input(name)?.closest(".inputs")?.after(box("hint", ...contents));
  }
}
