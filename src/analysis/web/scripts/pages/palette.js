// Hues are Okabe and Ito's, which stay apart under the common kinds of colour blindness. Shapes and letters repeat what
// they say, and ramps run from light to dark.

export const INK = "#17212b";
export const MUTED = "#56626f";
export const RULE = "#e6eaee";
export const BLUE = "#0072b2";
export const ORANGE = "#e69f00";
export const GREEN = "#009e73";
export const VERMILION = "#d55e00";
export const SKY = "#56b4e9";
export const PURPLE = "#cc79a7";
export const YELLOW = "#f0e442";
export const GREY = "#c9ced4";

const HUES = [BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, INK];
const SHAPES = ["circle", "triangle", "rect", "rectRot"];

// The look of a chart's nth series. No two of the first 28 are alike.
/** @param {number} index */
export const seriesLook = (index) => ({ color: HUES[index % HUES.length], shape: SHAPES[index % SHAPES.length] });

// Shapes of one radius differ in area; this evens them out.
/** @param {string} shape @param {number} radius of a circle */
export const markRadius = (shape, radius) => radius * (shape === "circle" ? 1 : shape === "triangle" ? 1.5 : 1.25);

/** @param {string} color @param {number} opacity */
export const faded = (color, opacity) =>
  color +
  Math.round(255 * opacity)
    .toString(16)
    .padStart(2, "0");

/** @param {string} color */
const channels = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));

const RAMP = ["#d3e7f5", "#4d9fd1", "#08306b"].map(channels);

/** @param {number} share from 0 to 1 */
export function ramp(share) {
  const place = 2 * Math.max(0, Math.min(1, share));
  const from = Math.min(1, Math.floor(place));
  const mixed = RAMP[from].map((low, at) => Math.round(low + (RAMP[from + 1][at] - low) * (place - from)));
  return `#${mixed.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

// The colour of text on that ground.
/** @param {string} color */
export function textOn(color) {
  const [red, green, blue] = channels(color);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 120 ? INK : "#ffffff";
}
