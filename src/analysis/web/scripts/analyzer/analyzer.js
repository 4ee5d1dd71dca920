// The analyzer: every change goes to the address's fragment and to the engine, whose answer is shown.
import { catalogue } from "analyzer/catalogue.js";
import { Engine } from "analyzer/engine.js";
import { FieldProblem, LAYOUT_FIELDS } from "analyzer/fields.js";
import { findingsOf, verdictCard } from "analyzer/findings.js";
import { Form } from "analyzer/form.js";
import { State } from "analyzer/state.js";
import { box, button, card, codeBlock, copyButton, el, fill, masthead, muted, notes } from "pages/dom.js";
import { compact, percentTick, whole } from "pages/format.js";

const SEARCH = "Find the best layout";
const [estimator, searcher] = [new Engine(), new Engine()];
const search = button(SEARCH, findBest, "primary");
const form = new Form(new State(location.hash.slice(1)), changed, search);
const findings = el("div", { id: "findings", class: "stack" });
const spec = codeBlock("");
const specCard = card(
  "Spec",
  copyButton("Copy the spec", spec),
  spec,
  muted("Save it as spec.yaml, and ", el("code", {}, "ranksweep estimate spec.yaml"), " gives the same figures."),
);
// On a phone the findings are out of sight while the reader types. Screen readers hear this line too.
const glance = el("div", { class: "glance", role: "status" });
let rememberLater = 0;

/** @param {HTMLElement[]} cards @param {string} remark @param {import("analyzer/engine.js").Answer} [answer] */
function show(cards, remark, answer) {
  const strays = form.state.strayNames().map((name) => `The address has “${name}”, which is no input of this page.`);
  if (remark) cards[0].append(muted(remark));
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
    form.showInvalid(undefined);
    return form.state.describe(withLayout);
  } catch (error) {
    if (!(error instanceof FieldProblem)) throw error;
    estimator.cancel();
    form.showInvalid(error.input);
    show([verdictCard("One input needs a look", true, "", el("p", {}, error.message))], "");
    return undefined;
  }
}

function estimate(remark = "") {
  searcher.cancel();
  search.textContent = SEARCH;
  const description = described(true);
  specCard.hidden = !description;
  if (!description) return;
  spec.textContent = description.spec;
  findings.setAttribute("aria-busy", "true");
  estimator.ask("estimate", description.request, (answer) => {
    form.showResolved({ ...answer.setting, ...answer.layout });
    show(findingsOf(answer), remark, answer);
  });
}

function changed(remark = "") {
  // Browsers refuse an address that changes too often.
  clearTimeout(rememberLater);
  rememberLater = setTimeout(() => history.replaceState(null, "", `#${form.state.typed}`), 100);
  estimate(remark);
}

function findBest() {
  if (searcher.busy) return estimate();
  const description = described(false);
  if (!description) return undefined;
  search.textContent = "Searching… stop";
  findings.setAttribute("aria-busy", "true");
  return searcher.ask("best", `${description.request}\nsearch.headroom=${catalogue.headroom}`, (answer) => {
    search.textContent = SEARCH;
    if (answer.problem) return show(findingsOf(answer), "", answer);
    const { layout, roomy, fits, points } = answer;
    for (const { key, usual } of LAYOUT_FIELDS) {
      const follows = key === "dp" || (key === "etp" && layout.etp === layout.tp);
      form.state.set(key, follows || String(layout[key]) === usual ? "" : String(layout[key]));
    }
    const hadFocus = document.activeElement === search;
    form.build();
    if (hadFocus) search.focus();
    const [all, spare] = [`${whole(points)} legal layouts`, `${percentTick(catalogue.headroom)} of memory free`];
    if (roomy) return changed(`Of ${all}, the fastest that can leave ${spare}.`);
    return changed(
      fits ? `The fastest of ${all}. None leaves ${spare}.` : `None of ${all} fits. This one comes nearest.`,
    );
  });
}

addEventListener("hashchange", () => {
  clearTimeout(rememberLater);
  form.state = new State(location.hash.slice(1));
  form.build();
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
