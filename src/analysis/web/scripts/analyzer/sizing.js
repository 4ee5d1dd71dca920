// Says which holds, where both Parameters and a shape can be typed.
import { compact, listed, typedNumber } from "pages/format.js";

export const SHAPE_KEYS = ["layers", "hidden", "heads"];

/**
 * @param {import("analyzer/state.js").State} state @param {number} count the model's parameters
 * @returns {{text: string, isUnused?: boolean, warns?: boolean} | undefined} nothing without Parameters
 */
export function whatSetsTheSize(state, count) {
  const asked = 1e9 * typedNumber(state.get("parameters"));
  if (Number.isNaN(asked)) return undefined;
  const typed = [state.get("layers") && "Layers", state.get("hidden") && "Hidden size"].filter(Boolean);
  if (typed.length === 2) {
    const text = `The shape holds, and has ${compact(count)} parameters. Parameters (${compact(asked)}) is not used.`;
    return { text, isUnused: true, warns: true };
  }
  return {
    text:
      `${listed(["Parameters", ...typed])} ${typed.length > 0 ? "hold" : "holds"}, and the grey sizes follow. ` +
      `The nearest usual shape has ${compact(count)} parameters.`,
    warns: Math.abs(count / asked - 1) > 0.1,
  };
}
