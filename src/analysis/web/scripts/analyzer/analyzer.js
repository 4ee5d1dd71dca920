// The analyzer: every change goes to the address's fragment and to the engine, whose answer is shown.
import { catalogue } from "analyzer/catalogue.js";
import { configButton, configRequest } from "analyzer/config.js";
import { Engine } from "analyzer/engine.js";
import { FieldProblem, MODEL_FIELDS } from "analyzer/fields.js";
import { findingsOf, verdictCard } from "analyzer/findings.js";
import { Form } from "analyzer/form.js";
import { culprits, repairButton } from "analyzer/illegal.js";
import { SHAPE_KEYS, whatSetsTheSize } from "analyzer/sizing.js";
import { State } from "analyzer/state.js";
import { box, button, card, codeBlock, copyButton, el, fill, masthead, muted, notes } from "pages/dom.js";
import { compact, percentTick, whole } from "pages/format.js";

/** @typedef {import("analyzer/engine.js").Answer} Answer */
// What the page did to the inputs: a sentence, the input to say it at, and the address that undoes it.
/** @typedef {{remark: string, at: string, before: string, warnings?: string[]}} Step */

const SEARCH = "Find the best layout";
const [estimator, searcher] = [new Engine(), new Engine()];
const search = button(SEARCH, findBest, "primary");
const progress = el("progress", { "aria-label": "The search", hidden: "" });
const config = configButton(readConfig);
const form = new Form(new State(location.hash.slice(1)), changed, { search, progress, config });
const findings = el("div", { id: "findings", class: "stack" });
const spec = codeBlock("");
spec.classList.add("wrapped");
const specCard = card(
  "Spec",
  copyButton("Copy the spec", spec),
  spec,
  muted("Save it as spec.yaml, and ", el("code", {}, "ranksweep estimate spec.yaml"), " gives the same figures."),
);
// On a phone the findings are out of sight while the reader types. Screen readers hear this line too.
const glance = el("div", { class: "glance", role: "status" });
let rememberLater = 0;

/** @param {HTMLElement[]} cards @param {Answer} [answer] */
function show(cards, answer) {
  const strays = form.state.strayNames().map((name) => `The address has “${name}”, which is no input of this page.`);
  fill(findings, notes(strays), ...cards);
  const rate = answer?.figures?.fits ? ` · ${compact(answer.figures.tokens_per_s)} tokens/s` : "";
  glance.textContent = `${cards[0].querySelector(".headline")?.textContent}${rate}`;
  glance.classList.toggle("bad", cards[0].classList.contains("bad"));
  findings.setAttribute("aria-busy", "false");
  // For scripts that drive the page: the figures with all their digits.
  findings.dataset.answer = JSON.stringify(answer ?? {});
}

// What the inputs describe; when one is wrong, it says so instead.
/** @param {boolean} withLayout */
function described(withLayout) {
  try {
    return form.state.describe(withLayout);
  } catch (error) {
    if (!(error instanceof FieldProblem)) throw error;
    estimator.cancel();
    form.mark([error.input]);
    form.hint(error.input, el("p", { class: "problem" }, error.message));
    show([verdictCard("One input needs a look", true, "", el("p", {}, error.message))]);
    return undefined;
  }
}

/** @param {string} fragment */
function load(fragment) {
  form.state = new State(fragment);
  form.replaced = form.lastTyped = "";
  form.clearing = undefined;
  form.added.clear();
  form.build();
}

// Changes inputs on the reader's behalf, in a way that can be undone.
/** @param {Record<string, unknown>} values @param {Omit<Step, "before">} step */
function take(values, step, before = String(form.state.typed)) {
  const hadFocus = document.activeElement === search;
  form.clearing = undefined;
  form.state.assign(values);
  form.build();
  (hadFocus ? search : form.input(step.at))?.focus({ preventScroll: true });
  changed({ ...step, before });
}

/** @param {Step} step */
function undoButton({ at, before }) {
  return button(
    "Undo",
    () => {
      load(before);
      form.input(at)?.focus({ preventScroll: true });
      changed();
    },
    "quiet",
  );
}

// Shows the answer, and beside the inputs whatever it has to say of them.
/** @param {Answer} answer @param {Step} [step] */
function showAnswer(answer, step) {
  const cards = findingsOf(answer);
  const { offered, inputs } = culprits(answer, form.state, form.lastTyped);
  const size = answer.setting && whatSetsTheSize(form.state, answer.setting.parameters);
  form.showResolved({ ...answer.setting, ...answer.layout, ...(answer.asks && { dp: "" }) });
  form.mark(inputs, size?.isUnused ? ["parameters"] : []);

  /** @param {Record<string, string>} repair */
  const apply = (repair) => take(repair, { remark: "Changed to be legal.", at: Object.keys(repair)[0] });
  if (offered.length > 0) {
    cards[0].append(box("actions repairs", ...offered.map((repair) => repairButton(repair, apply))));
    form.hint(inputs[0], "The nearest legal value:", repairButton(offered[0], apply));
  }
  if (size) {
    const left = form.replaced && `This is no longer ${form.replaced}; clear Parameters to have that back. `;
    const cleared = Object.fromEntries(SHAPE_KEYS.map((key) => [key, ""]));
    const clear = () => take(cleared, { remark: "The shape is cleared.", at: "parameters" });
    form.hint("parameters", left + size.text, size.isUnused && button("Use Parameters instead", clear, "quiet"));
    if (size.warns || left) cards[0].append(notes([left + size.text]) ?? "");
  }
  if (step) {
    form.hint(step.at, step.remark, undoButton(step));
    cards[0].append(muted(step.remark), notes(step.warnings ?? []) ?? "");
  }
  show(cards, answer);
}

function endSearch() {
  searcher.cancel();
  search.textContent = SEARCH;
  progress.hidden = true;
}

/** @param {Step} [step] */
function estimate(step) {
  endSearch();
  const description = described(true);
  specCard.hidden = !description;
  if (!description) return;
  spec.textContent = description.spec;
  findings.setAttribute("aria-busy", "true");
  estimator.ask("estimate", description.request, (answer) => showAnswer(answer, step));
}

/** @param {Step} [step] */
function changed(step) {
  // Browsers refuse an address that changes too often.
  clearTimeout(rememberLater);
  rememberLater = setTimeout(() => history.replaceState(null, "", `#${form.state.typed}`), 100);
  estimate(step);
}

/** @param {Answer} answer */
function takeBest(answer) {
  endSearch();
  if (answer.problem) return show(findingsOf(answer), answer);
  const { layout, roomy, fits, points } = answer;
  const [all, spare] = [`${whole(points)} legal layouts`, `${percentTick(answer.headroom)} of memory free`];
  const remark = roomy
    ? `Of ${all}, the fastest whose tensors leave ${spare}.`
    : fits
      ? `The fastest of ${all}. None leaves ${spare}.`
      : `None of ${all} fits. This one comes nearest.`;
  return take({ ...layout, dp: "", etp: layout.etp === layout.tp ? "" : layout.etp }, { remark, at: "tp" });
}

function findBest() {
  if (searcher.busy) return estimate();
  const description = described(false);
  if (!description) return undefined;
  /** @param {number} share */
  const advance = (share) => {
    progress.value = share;
    search.textContent = `Searching, ${percentTick(share)}: stop`;
  };
  advance(0);
  progress.hidden = false;
  estimator.cancel();
  findings.setAttribute("aria-busy", "true");
  return searcher.ask("best", `${description.request}\nsearch.headroom=${catalogue.headroom}`, takeBest, advance);
}

/** @param {File[]} files */
async function readConfig(files) {
  /** @param {string} problem */
  const refuse = (problem) => {
    form.mark([]);
    form.hint("model", el("p", { class: "problem" }, problem));
    show([verdictCard("This config cannot be read", true, "", el("p", {}, problem), muted("No input has changed."))]);
  };
  /** @param {Answer} answer */
  const adopt = ({ problem, family, keys, warnings }) => {
    if (problem) return refuse(problem);
    const before = String(form.state.typed);
    for (const { key } of MODEL_FIELDS) form.state.set(key, "");
    form.state.set("model", family);
    load(String(form.state.typed));
    return take(keys, { remark: `The model is that of ${files[0].name}.`, at: "model", warnings }, before);
  };
  endSearch();
  estimator.cancel();
  findings.setAttribute("aria-busy", "true");
  if (files.length !== 1) return refuse(`That is ${files.length} files. Give one config.json.`);
  try {
    return estimator.ask("config", await configRequest(files[0]), adopt);
  } catch (error) {
    return refuse(error instanceof Error ? error.message : String(error));
  }
}

addEventListener("hashchange", () => {
  clearTimeout(rememberLater);
  load(location.hash.slice(1));
  estimate();
});

const profile = catalogue.profile ? ` with the profile ${catalogue.profile}` : "";
document.body.append(
  masthead(catalogue.title),
  el("main", { class: "analyzer" }, form.element, box("stack results", findings, specCard)),
  el(
    "footer",
    {},
    muted(
      `Estimates of ranksweep ${catalogue.version}${profile}. ` +
        "The address holds the configuration: keep it, or send it with this file.",
    ),
  ),
  glance,
);
estimate();
