// Numbers as people read them. One that is not known shows as a dash.

/** @typedef {number | null | undefined} Figure */

/** @param {Figure} value @returns {value is number} */
export const known = (value) => typeof value === "number" && Number.isFinite(value);

/** @param {(value: number) => string} format @returns {(value: Figure) => string} */
const orDash = (format) => (value) => (known(value) ? format(value).replace(/^-/, "−") : "–");

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const EXACT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 12 });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const COMPACT_EXACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 12 });

/** @param {number} value */
const tiny = (value) => value !== 0 && Math.abs(value) < 1e-4;

export const whole = orDash((value) => WHOLE.format(value));

/** Three digits, or every digit before the point. */
export const number = orDash((value) => {
  if (tiny(value)) return value.toExponential(2);
  return value === 0 || Math.abs(value) >= 100 ? WHOLE.format(value) : THREE_DIGITS.format(value);
});

/** 70.6B */
export const compact = orDash((value) => (Math.abs(value) >= 1e4 ? COMPACT.format(value) : number(value)));

/** A round number, such as a tick's, with no digit lost. */
export const exact = orDash((value) => {
  if (tiny(value)) return Number(value.toPrecision(10)).toExponential();
  return Math.abs(value) >= 1000 && value % 250 === 0 ? COMPACT_EXACT.format(value) : EXACT.format(value);
});

// For a logarithmic axis, which would otherwise run on to the next power of ten.
/** @param {Iterable<Figure>} values */
export function logRange(values) {
  const [least, most] = extent(values);
  return { log: true, min: least / 1.15, max: most * 1.15 };
}

/** @param {Iterable<Figure>} values */
export function spansDecades(values) {
  const [least, most] = extent(values);
  return least > 0 && most > 30 * least;
}

export const percent = orDash((value) => `${(100 * value).toFixed(1)}%`);
export const signedPercent = orDash((value) => `${value > 0 ? "+" : ""}${percent(value)}`);
export const percentTick = orDash((value) => `${exact(100 * value)}%`);

// The unit that suits a time.
/** @param {number} time in seconds @returns {[name: string, seconds: number]} */
export function timeUnit(time) {
  if (time >= 1 || time === 0) return ["s", 1];
  return time >= 1e-3 ? ["ms", 1e-3] : ["µs", 1e-6];
}

export const seconds = orDash((value) => {
  const [name, size] = timeUnit(value);
  return `${number(value / size)} ${name}`;
});

export const bytes = orDash((value) => {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log2(value) / 10)));
  return `${(power ? number : whole)(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
});

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} title @param {string | undefined} unit */
export const withUnit = (title, unit) => (unit ? `${title} (${unit})` : title);

// "step_time" as "Step time".
/** @param {string} name */
export const inWords = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

// Cuts out the middle, since names often differ only at their ends.
/** @param {string} text @param {number} most */
export function shortened(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  return `${letters.slice(0, Math.ceil(most / 2) - 1).join("")}…${letters.slice(-Math.floor(most / 2)).join("")}`;
}

// Breaks at new lines, and between words. Where that takes too many lines, the last one is shortened.
/** @param {string} text @param {number} letters of a line */
export function wrapped(text, letters, mostLines = 4) {
  /** @type {string[]} */
  const lines = [];
  for (const paragraph of text.split("\n")) {
    lines.push("");
    for (const word of paragraph.match(new RegExp(`[^ _]{1,${letters - 1}}[ _]*|[ _]+`, "gu")) ?? []) {
      if (lines[lines.length - 1].length + word.trimEnd().length > letters) lines.push("");
      lines[lines.length - 1] += word;
    }
  }
  if (lines.length > mostLines) lines.push(shortened(lines.splice(mostLines - 1).join(""), letters));
  return lines.map((line) => line.trim());
}

// A number as people type it, such as 4,096, 4 096 or 1,5. It is NaN for anything else.
/** @param {string} text */
export function typedNumber(text) {
  const grouped = /^[1-9]\d{0,2}([,_'\s]\d{3})+(\.\d*)?$/.test(text.trim());
  const plain = grouped ? text.replace(/[,_'\s]/g, "") : text.trim().replace(",", ".");
  return /^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
}

// "a, b and c"
/** @param {string[]} words */
export const listed = (words) => words.slice(0, -1).join(", ") + (words.length > 1 ? " and " : "") + words.slice(-1);

// The least and the greatest known value.
/** @param {Iterable<Figure>} values @returns {[number, number]} */
export function extent(values) {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) {
    if (!known(value)) continue;
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  return [least, most];
}
