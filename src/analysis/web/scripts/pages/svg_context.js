// Chart.js draws only on a canvas. This stands in for one, and records the drawing as SVG.

/** @param {string} tag @param {Record<string, string | number>} attributes */
function svgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {...number} numbers */
const rounded = (...numbers) => numbers.map((value) => Math.round(100 * value) / 100).join(" ");

// Many SVG editors do not read a colour's alpha digits.
/** @param {"fill" | "stroke"} role @param {string} color */
function paint(role, color) {
  if (!/^#[0-9a-f]{8}$/.test(color)) return { [role]: color };
  return { [role]: color.slice(0, 7), [`${role}-opacity`]: rounded(parseInt(color.slice(7), 16) / 255) };
}

/** @type {Record<string, string>} */
const ANCHORS = { center: "middle", right: "end", end: "end" };
// From the text's anchor down to its baseline, in font sizes.
/** @type {Record<string, number>} */
const BASELINES = { top: 0.8, middle: 0.32, bottom: -0.22 };
const RULER = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

export class SvgContext {
  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.canvas = { width, height, getContext: () => this };
    this.root = svgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}` });
    this.group = this.root;
    this.matrix = new DOMMatrix();
    this.fillStyle = "#000000";
    this.strokeStyle = "#000000";
    this.lineWidth = 1;
    this.font = "10px sans-serif";
    this.textAlign = "start";
    this.textBaseline = "alphabetic";
    this.dashes = "";
    this.path = "";
    /** @type {object[]} */
    this.saved = [];
  }

  markup() {
    return new XMLSerializer().serializeToString(this.root);
  }

  save() {
    const { group, matrix, fillStyle, strokeStyle, lineWidth, font, textAlign, textBaseline, dashes } = this;
    this.saved.push({ group, matrix, fillStyle, strokeStyle, lineWidth, font, textAlign, textBaseline, dashes });
  }
  restore() {
    Object.assign(this, this.saved.pop());
  }

  /** @param {...number} terms */
  setTransform(...terms) {
    this.matrix = new DOMMatrix(terms);
  }
  resetTransform() {
    this.matrix = new DOMMatrix();
  }
  /** @param {number} x @param {number} y */
  translate(x, y) {
    this.matrix = this.matrix.translate(x, y);
  }
  /** @param {number} radians */
  rotate(radians) {
    this.matrix = this.matrix.rotate((radians * 180) / Math.PI);
  }
  /** @param {number[]} lengths */
  setLineDash(lengths) {
    this.dashes = lengths.join(" ");
  }

  beginPath() {
    this.path = "";
  }
  closePath() {
    this.path += "Z";
  }
  /** @param {number} x @param {number} y */
  moveTo(x, y) {
    this.path += `M${rounded(x, y)}`;
  }
  /** @param {number} x @param {number} y */
  lineTo(x, y) {
    this.path += `${this.path ? "L" : "M"}${rounded(x, y)}`;
  }
  /** @param {number} x @param {number} y @param {number} width @param {number} height */
  rect(x, y, width, height) {
    this.path += `M${rounded(x, y)}h${rounded(width)}v${rounded(height)}h${rounded(-width)}Z`;
  }
  // The charts draw only whole circles.
  /** @param {number} x @param {number} y @param {number} radius */
  arc(x, y, radius) {
    const half = `a${rounded(radius, radius)} 0 1 0`;
    this.path += `M${rounded(x - radius, y)}${half} ${rounded(2 * radius)} 0${half} ${rounded(-2 * radius)} 0`;
  }

  /** @param {string} tag @param {Record<string, string | number>} attributes */
  add(tag, attributes) {
    const placed = this.matrix.isIdentity ? attributes : { ...attributes, transform: String(this.matrix) };
    return this.group.appendChild(svgElement(tag, placed));
  }
  fill() {
    this.add("path", { d: this.path, ...paint("fill", this.fillStyle) });
  }
  stroke() {
    const line = { "stroke-width": this.lineWidth, "stroke-dasharray": this.dashes || "none" };
    this.add("path", { d: this.path, fill: "none", ...paint("stroke", this.strokeStyle), ...line });
  }
  clip() {
    const id = `clip${this.root.querySelectorAll("clipPath").length}`;
    this.add("clipPath", { id }).append(svgElement("path", { d: this.path }));
    this.group = this.add("g", { "clip-path": `url(#${id})` });
  }
  /** @param {number} x @param {number} y @param {number} width @param {number} height */
  fillRect(x, y, width, height) {
    this.beginPath();
    this.rect(x, y, width, height);
    this.fill();
  }
  /** Chart.js clears only the whole canvas. */
  clearRect() {
    this.root.replaceChildren();
  }

  /** @param {string} text */
  measureText(text) {
    RULER.font = this.font;
    return RULER.measureText(text);
  }
  /** @param {string} text @param {number} x @param {number} y */
  fillText(text, x, y) {
    const [, style = "", size = "10", family = ""] = /^(.*?)([\d.]+)px (.*)$/.exec(this.font) ?? [];
    this.add("text", {
      x: rounded(x),
      y: rounded(y + Number(size) * (BASELINES[this.textBaseline] ?? 0)),
      "font-family": family,
      "font-size": size,
      "font-weight": /bold|600/.test(style) ? "bold" : "normal",
      "text-anchor": ANCHORS[this.textAlign] ?? "start",
      ...paint("fill", this.fillStyle),
    }).textContent = text;
  }
}
