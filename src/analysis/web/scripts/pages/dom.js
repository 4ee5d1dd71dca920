// Builds elements. Strings always become text nodes, so users' words are never read as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** @param {string} className @param {...Child} children */
export const box = (className, ...children) => el("div", { class: className }, ...children);

/** @param {...Child} children */
export const muted = (...children) => el("p", { class: "muted" }, ...children);

/** @param {string} color */
export const swatch = (color) => el("span", { class: "swatch", style: `background:${color}` });

/** @param {string} label @param {() => void} press */
export function button(label, press, className = "") {
  const element = el("button", { type: "button", class: className }, label);
  element.addEventListener("click", press);
  return element;
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => el("label", { class: "field" }, el("span", {}, label), control);

/** @typedef {[value: string, label: string]} Choice */

/** @param {HTMLSelectElement} element @param {Choice[]} choices @param {string} chosen */
export function setChoices(element, choices, chosen) {
  element.replaceChildren(...choices.map(([value, label]) => el("option", { value }, label)));
  element.value = chosen;
}

const TYPING_PAUSE_MS = 1000;
// What is being typed into a menu. It outlasts the element, which a change may replace.
let typing = { name: "", text: "", time: 0 };

/** @param {string} text */
const bare = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}.]/gu, "");

// A browser stays on any entry that starts as typed. This prefers the one that is typed in full, by label or by value.
/** @param {HTMLSelectElement} menu @param {KeyboardEvent} event */
function typeInto(menu, event) {
  const goesOn = typing.name === menu.name && event.timeStamp - typing.time < TYPING_PAUSE_MS;
  if (event.key.length > 1 && event.key !== "Shift") typing.name = "";
  if (event.key.length > 1 || event.ctrlKey || event.metaKey || event.altKey || (event.key === " " && !goesOn)) return;
  event.preventDefault();
  typing = { name: menu.name, text: (goesOn ? typing.text : "") + event.key, time: event.timeStamp };
  const wanted = bare(typing.text);
  /** @param {(name: string) => boolean} matches */
  const having = (matches) =>
    [...menu.options].filter(({ text, value }) => matches(bare(text)) || (/\D/.test(value) && matches(bare(value))));
  let [found] = [...having((name) => name === wanted), ...having((name) => name.startsWith(wanted))];
  // One letter, again and again, goes through the entries that start with it.
  if (!found && new Set(wanted).size === 1) {
    const entries = having((name) => name.startsWith(wanted[0]));
    found = entries[(entries.findIndex(({ selected }) => selected) + 1) % entries.length];
  }
  if (!wanted || !found || found.selected) return;
  found.selected = true;
  menu.dispatchEvent(new Event("change"));
}

/** @param {string} name @param {Choice[]} choices @param {string} chosen @param {(value: string) => void} change */
export function select(name, choices, chosen, change) {
  const element = el("select", { name });
  setChoices(element, choices, chosen);
  element.addEventListener("change", () => change(element.value));
  element.addEventListener("keydown", (event) => typeInto(element, event));
  return element;
}

/** @param {string} name @param {string} label @param {boolean} checked @param {(checked: boolean) => void} change */
export function checkbox(name, label, checked, change) {
  const input = el("input", { type: "checkbox", name });
  input.checked = checked;
  input.addEventListener("change", () => change(input.checked));
  return el("label", { class: "check" }, input, label);
}

/** @param {string} title @param {Child} actions @param {...Child} children */
export const card = (title, actions, ...children) =>
  box("card", box("card-head", el("h3", {}, title), actions), ...children);

// The page's menu lists these.
/** @param {string} title @param {...Child} children */
export const section = (title, ...children) => el("section", {}, el("h2", {}, title), box("stack", ...children));

/** @typedef {[label: string, value: string, unit?: string, remark?: string]} Tile */

/** @param {Tile[]} figures */
export function tiles(figures) {
  const list = el("dl", { class: "tiles" });
  for (const [label, value, unit, remark] of figures) {
    const figure = el("dd", {}, value, unit && " ", unit && el("small", {}, unit));
    list.append(el("div", {}, el("dt", {}, label), figure, remark && el("dd", { class: "remark" }, remark)));
  }
  return list;
}

/** @param {string} summary @param {...Child} children */
export const fold = (summary, ...children) => el("details", {}, el("summary", {}, summary), ...children);

// Warnings. Beyond the first few they are folded, so that they do not bury the answer.
/** @param {Child[]} warnings */
export function notes(warnings) {
  const items = warnings
    .filter(Boolean)
    .map((each) => el("li", {}, each));
  if (items.length === 0) return undefined;
  const more = items.length > 4 ? items.splice(3) : [];
  return box("notes", el("ul", {}, ...items), more.length > 0 && fold(`${more.length} more`, el("ul", {}, ...more)));
}

// A block of text that scrolls, by keyboard too.
/** @param {string} text */
export const codeBlock = (text) => el("pre", { tabindex: "0" }, text);

// Where the browser refuses the clipboard, it selects the text.
/** @param {string} label @param {HTMLElement} source */
export function copyButton(label, source, className = "") {
  const element = button(
    label,
    async () => {
      try {
        await navigator.clipboard.writeText(source.textContent ?? "");
        element.textContent = "Copied";
      } catch {
        source.scrollIntoView({ block: "nearest" });
        getSelection()?.selectAllChildren(source);
        element.textContent = "Selected: now copy";
      }
      setTimeout(() => (element.textContent = label), 2000);
    },
    className,
  );
  return element;
}

// A command to paste into a shell.
/** @param {string[]} words */
export function commandLine(words) {
  const quoted = words.map((word) => (/^[\w+=.,/:@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`));
  const text = el("pre", { class: "wrapped", tabindex: "0" }, quoted.join(" "));
  return box("command", text, copyButton("Copy", text, "quiet"));
}

/** @param {Blob} contents @param {string} name */
export function download(contents, name) {
  const address = URL.createObjectURL(contents);
  el("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

// What the command embedded.
/** @returns {any} */
export const pageData = () => JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {string} title @param {...Child} more */
export const masthead = (title, ...more) =>
  el("header", { class: "masthead" }, el("span", { class: "brand" }, "ranksweep"), el("h1", {}, title), ...more);
