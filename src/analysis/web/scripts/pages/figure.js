// A chart in its card: it follows the page's width, explains what is under the pointer, and saves as SVG or PNG.
import { box, button, download, el, fill, muted } from "pages/dom.js";
import { drawPlot, heightOf } from "pages/plot.js";
import { SvgContext } from "pages/svg_context.js";

/** @typedef {import("pages/plot.js").Plot} Plot */

const tooltip = document.body.appendChild(el("div", { class: "tooltip", role: "tooltip", hidden: "" }));
export const hideTooltip = () => (tooltip.hidden = true);
addEventListener("scroll", hideTooltip);

/** @param {string[]} lines @param {MouseEvent} event */
function showTooltip(lines, { clientX, clientY }) {
  fill(tooltip, ...lines.map((line) => el("div", {}, line)));
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(4, Math.min(clientX + 14, document.documentElement.clientWidth - width - 4))}px`;
  tooltip.style.top = `${clientY + 18 + height > innerHeight ? clientY - height - 12 : clientY + 18}px`;
}

const TITLE_HEIGHT = 50;

export class Figure {
  /**
   * @param {string} title
   * @param {(width: number) => Plot | string} plotOf a string says why there is nothing to draw
   * @param {{caption?: string, controls?: HTMLElement[], wide?: boolean}} options
   */
  constructor(title, plotOf, { caption = "", controls = [], wide = false } = {}) {
    this.title = title;
    this.plotOf = plotOf;
    this.width = 0;
    this.frame = 0;
    /** @type {{plot: Plot, chart: Chart} | undefined} */
    this.drawn = undefined;
    this.canvas = el("canvas", { role: "img", "aria-label": `${title}. ${caption}` });
    this.reason = muted();
    this.saves = box(
      "actions",
      ...["SVG", "PNG"].map((kind) => {
        const save = button(kind, () => this.save(kind), "quiet");
        save.setAttribute("aria-label", `Save ${title} as ${kind}`);
        return save;
      }),
    );
    const frame = box("plot", this.canvas, this.reason);
    this.element = el(
      "figure",
      { class: wide ? "card wide" : "card" },
      box("card-head", el("h3", {}, title), this.saves),
      controls.length > 0 && box("controls", ...controls),
      frame,
      caption && el("figcaption", { class: "muted" }, caption),
    );

    // Drawing changes the frame's height, which an observer may not do from inside its call.
    new ResizeObserver(() =>
      requestAnimationFrame(() => {
        if (frame.clientWidth === this.width) return;
        this.width = frame.clientWidth;
        this.refresh();
      }),
    ).observe(frame);
    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("mouseleave", hideTooltip);
    this.canvas.addEventListener("click", (event) => this.hover(event)?.pick?.());
  }

  refresh() {
    if (this.width === 0) return;
    this.drawn?.chart.destroy();
    this.drawn = undefined;
    const plot = this.plotOf(this.width);
    this.canvas.hidden = this.saves.hidden = typeof plot === "string";
    this.reason.textContent = typeof plot === "string" ? plot : "";
    if (typeof plot === "string") return;
    this.canvas.width = this.width;
    this.canvas.height = heightOf(plot, this.width);
    this.canvas.style.width = `${this.canvas.width}px`;
    this.canvas.style.height = `${this.canvas.height}px`;
    this.drawn = { plot, chart: drawPlot(this.canvas, plot, devicePixelRatio) };
  }

  /** Once for each frame, however often it is called. */
  refreshSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.refresh());
  }

  /** @param {MouseEvent} event */
  hover(event) {
    if (!this.drawn) return undefined;
    const { plot, chart } = this.drawn;
    const spot = { x: event.offsetX, y: event.offsetY };
    const { left, right, top, bottom } = chart.chartArea;
    const inside = spot.x >= left && spot.x <= right && spot.y >= top && spot.y <= bottom;
    const [mark] = chart.getElementsAtEventForMode({ native: event, ...spot }, "nearest", { intersect: true });
    const hit =
      (mark && plot.describe?.(mark.datasetIndex, mark.index)) ?? (inside ? plot.probe?.(chart, spot) : undefined);
    if (hit && event.buttons === 0) showTooltip(hit.lines, event);
    else hideTooltip();
    this.canvas.style.cursor = hit?.pick ? "pointer" : "";
    return hit;
  }

  /** @param {string} kind */
  save(kind) {
    const width = Math.max(this.width, 720);
    const plot = this.plotOf(width);
    if (typeof plot === "string") return;
    const height = heightOf(plot, width) + TITLE_HEIGHT;
    const name = `${this.title
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")}.${kind.toLowerCase()}`;
    if (kind === "SVG") {
      const context = new SvgContext(width, height);
      const chart = drawPlot(context.canvas, plot, 1, this.title);
      download(new Blob([context.markup()], { type: "image/svg+xml" }), name);
      chart.destroy();
    } else {
      const canvas = el("canvas", { width: String(width), height: String(height) });
      const chart = drawPlot(canvas, plot, 2, this.title);
      canvas.toBlob((picture) => {
        if (picture) download(picture, name);
        chart.destroy();
      });
    }
  }
}

// A figure that nothing changes.
/** @param {string} title @param {Plot | string} plot */
export const still = (title, plot, caption = "", wide = false) =>
  new Figure(title, () => plot, { caption, wide }).element;
