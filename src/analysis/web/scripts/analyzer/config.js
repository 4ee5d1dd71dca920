// A Hugging Face config.json, chosen or dropped, as the engine's request. See config.hpp.
import { button, el } from "pages/dom.js";

const MOST_BYTES = 8 << 20;

/** @param {string} text */
const oneField = (text) => text.replace(/[\t\n\0]/g, " ");

// The items of a list share its key.
/** @param {string} key @param {unknown} value @returns {string[]} */
function linesOf(key, value) {
  if (value === null || typeof value !== "object")
    return [[value === null ? "null" : "scalar", 0, oneField(key), oneField(String(value ?? ""))].join("\t")];
  const isList = Array.isArray(value);
  const items = Object.entries(value);
  return [
    [isList ? "list" : "map", items.length, oneField(key), ""].join("\t"),
    ...items.flatMap(([name, item]) => linesOf(isList ? key : name, item)),
  ];
}

// Throws an Error that says what is wrong with the file.
/** @param {File} file */
export async function configRequest(file) {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is too large for a config.json; the limit is 8 MiB.`);
  try {
    // Python writes these two words, which JSON lacks.
    const json = (await file.text()).replace(/(?<=[:,[]\s*)(-?Infinity|NaN)(?=\s*[,\]}])/g, "null");
    return [oneField(file.name), ...linesOf("", JSON.parse(json))].join("\n");
  } catch (error) {
    throw new Error(`${file.name} is not JSON in UTF-8, as a config.json is (${error}).`);
  }
}

// A button that asks for a file. One that is dropped anywhere on the page counts too.
/** @param {(files: File[]) => void} take */
export function configButton(take) {
  const input = el("input", { type: "file", accept: ".json", hidden: "" });
  input.addEventListener("change", () => {
    take([...(input.files ?? [])]);
    input.value = "";
  });
  addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    take([...event.dataTransfer.files]);
  });
  return el("span", {}, input, button("Open or drop a config.json", () => input.click(), "quiet"));
}
