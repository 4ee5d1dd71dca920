// Each run's step time against its step.
import { checkbox, field, select } from "pages/dom.js";
import { Figure } from "pages/figure.js";
import { logRange, number, spansDecades, whole } from "pages/format.js";
import { markRadius, seriesLook } from "pages/palette.js";
import { LINE } from "pages/plot.js";

// `steps` are runs of step and time.
/** @typedef {{name: string, steps: number[]}} Line */

const MOST_IN_LEGEND = 12;

/** @param {Line[]} lines @param {string} title @param {number} warmup the steps that the page's figures leave out */
export function stepsFigure(lines, title, warmup) {
  let skipped = warmup;
  /** @returns {import("pages/plot.js").Plot} */
  function plot() {
    const shown = lines
      .map(({ name, steps }, index) => ({
        ...seriesLook(index),
        label: name,
        data: steps.flatMap((x, at) => (at % 2 === 0 && at >= 2 * skipped ? [{ x, y: steps[at + 1] }] : [])),
      }))
      .filter((_, index) => menu.value === "" || menu.value === String(index));
    const times = shown.flatMap(({ data }) => data.map(({ y }) => y));
    return {
      x: { title: "Step", whole: true },
      y: { title, ...(spansDecades(times) && logRange(times)) },
      legend: shown.length <= MOST_IN_LEGEND ? shown : [],
      datasets: shown.map(({ color, shape, data }) => ({
        ...LINE,
        data,
        borderColor: color,
        backgroundColor: color,
        borderWidth: 1.5,
        pointStyle: shape,
        pointRadius: data.length > 120 ? 0 : markRadius(shape, 2.5),
        clip: 6,
      })),
      describe(line, index) {
        const { label, data } = shown[line];
        return { lines: [label, `Step ${whole(data[index].x)}: ${number(data[index].y)}`] };
      },
    };
  }
  /** @type {import("pages/dom.js").Choice[]} */
  const choices = lines.map(({ name }, index) => [String(index), name]);
  const menu = select("steps_of", [["", "All"], ...choices], "", () => figure.refresh());
  const toggle = checkbox("with_warmup", "Show the warm-up", false, (checked) => {
    skipped = checked ? 0 : warmup;
    figure.refresh();
  });
  const figure = new Figure("Step time against step", plot, {
    caption: "Of a long run, it shows the fastest and the slowest step of each stretch.",
    controls: [...(lines.length > 1 ? [field("Run", menu)] : []), ...(warmup > 0 ? [toggle] : [])],
  });
  return figure.element;
}
