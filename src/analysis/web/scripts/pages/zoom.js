// Zooms and pans a chart along one axis or two, by pointer, buttons and keys.
import { box, button } from "pages/dom.js";
import { faded, INK } from "pages/palette.js";

// The part of an axis that is in view.
export class Stretch {
  /** @param {number} least @param {number} most @param {number} shortest */
  constructor(least, most, shortest) {
    this.least = this.from = least;
    this.most = this.to = most;
    this.shortest = shortest;
  }

  // Both are shares of what is in view now.
  /** @param {number} start @param {number} length */
  show(start, length) {
    const now = this.to - this.from;
    const width = Math.min(this.most - this.least, Math.max(this.shortest, length * now));
    const middle = this.from + (start + length / 2) * now;
    this.from = Math.max(this.least, Math.min(middle - width / 2, this.most - width));
    this.to = this.from + width;
  }

  reset() {
    [this.from, this.to] = [this.least, this.most];
  }
}

export class Zoom {
  /**
   * @param {Stretch[]} stretches across, and perhaps down
   * @param {string} subject for the buttons' names, where a page has several of these
   */
  constructor(stretches, subject = "") {
    this.stretches = stretches;
    /** @type {import("pages/figure.js").Figure | undefined} */
    this.figure = undefined;
    // The corners of a drag, as shares of the chart.
    /** @type {number[][]} */
    this.marked = [];
    const [across, down] = stretches;
    /** @type {[label: string, name: string, keys: string[], act: () => void][]} */
    this.moves = [
      ["+", "Zoom in", ["+", "=", "w"], () => this.scale(0.4)],
      ["−", "Zoom out", ["-", "s"], () => this.scale(2.5)],
      ["←", down ? "Left" : "Earlier", ["ArrowLeft", "a"], () => across.show(-0.4, 1)],
      ["→", down ? "Right" : "Later", ["ArrowRight", "d"], () => across.show(0.4, 1)],
    ];
    if (down) this.moves.push(["↑", "Up", ["ArrowUp"], () => down.show(-0.4, 1)]);
    if (down) this.moves.push(["↓", "Down", ["ArrowDown"], () => down.show(0.4, 1)]);
    this.moves.push(["Reset", "Reset the zoom", ["0", "Home"], () => stretches.forEach((each) => each.reset())]);
    const buttons = this.moves.map(([label, name, , act]) => {
      const element = button(label, () => this.after(act), "square");
      element.setAttribute("aria-label", subject ? `${name}: ${subject}` : name);
      return element;
    });
    this.buttons = box("actions", ...buttons);
  }

  /** @param {() => void} act */
  after(act) {
    act();
    this.figure?.refreshSoon();
  }

  /** @param {number} factor */
  scale(factor, about = [0.5, 0.5]) {
    this.stretches.forEach((stretch, axis) => stretch.show(about[axis] * (1 - factor), factor));
  }

  /** @param {MouseEvent} event */
  sharesAt({ offsetX, offsetY }) {
    const { left = 0, top = 0, width = 1, height = 1 } = this.figure?.drawn?.chart.chartArea ?? {};
    return [(offsetX - left) / width, (offsetY - top) / height].map((share) => Math.max(0, Math.min(1, share)));
  }

  /** @param {number} axis */
  markedOn(axis) {
    const [one, other] = axis < this.stretches.length ? this.marked.map((corner) => corner[axis]) : [0, 1];
    return { start: Math.min(one, other), length: Math.abs(other - one) };
  }

  /** @param {Chart} chart */
  paintMark({ ctx, chartArea: { left, top, width, height } }) {
    if (this.marked.length === 0) return;
    const [x, y] = [this.markedOn(0), this.markedOn(1)];
    ctx.fillStyle = faded(INK, 0.25);
    ctx.fillRect(left + x.start * width, top + y.start * height, x.length * width, y.length * height);
  }

  /** @param {boolean} isMeant */
  endDrag(isMeant) {
    const marks = this.stretches.map((_, axis) => this.markedOn(axis));
    if (isMeant && marks.some(({ length }) => length > 0.005))
      marks.forEach(({ start, length }, axis) => this.stretches[axis].show(start, length));
    this.marked = [];
  }

  /** @param {import("pages/figure.js").Figure} figure */
  drive(figure) {
    this.figure = figure;
    const { canvas } = figure;
    canvas.tabIndex = 0;
    canvas.classList.add("draggable");
    canvas.addEventListener("keydown", (event) => {
      const move = this.moves.find(([, , keys]) => keys.includes(event.key));
      if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.after(move[3]);
    });
    canvas.addEventListener(
      "wheel",
      (event) => {
        const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
        if (!event.ctrlKey && !sideways) return;
        event.preventDefault();
        if (sideways) this.stretches[0].show(event.deltaX / figure.width, 1);
        else this.scale(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), this.sharesAt(event));
        figure.refreshSoon();
      },
      { passive: false },
    );
    canvas.addEventListener("pointerdown", (event) => {
      this.marked = [this.sharesAt(event), this.sharesAt(event)];
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (this.marked.length > 0) this.after(() => (this.marked[1] = this.sharesAt(event)));
    });
    canvas.addEventListener("pointerup", () => this.after(() => this.endDrag(true)));
    canvas.addEventListener("pointercancel", () => this.after(() => this.endDrag(false)));
    return figure.element;
  }
}
