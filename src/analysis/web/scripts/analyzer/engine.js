// Runs the cost model, which is the command line's own C++, compiled to WebAssembly. See engine.hpp for its answers.
import { catalogue } from "analyzer/catalogue.js";

/** @typedef {import("pages/results.js").Result} Result */
/**
 * @typedef {{problem?: string, setting: Result, layout: Result, illegal?: string, figures?: Result, stages: Result[],
 *   pools: Result[], gaps: string[], roomy?: boolean, fits?: boolean, points?: number}} Answer
 */

/**
 * It refers to nothing outside itself, since the worker is made from its text.
 * @param {BufferSource} code @returns {Promise<(question: string, request: string) => Answer>}
 */
async function startEngine(code) {
  const module = await WebAssembly.compile(code);
  // The C library imports a few system calls, which only a failing engine makes.
  const refuse = () => {
    throw new Error("the engine stopped");
  };
  const calls = Object.fromEntries(WebAssembly.Module.imports(module).map(({ name }) => [name, refuse]));
  /** @type {any} */
  const engine = (await WebAssembly.instantiate(module, { wasi_snapshot_preview1: calls })).exports;
  engine._initialize();
  return (question, request) => {
    const bytes = new TextEncoder().encode(request);
    const place = engine.ranksweep_request(bytes.length) >>> 0;
    new Uint8Array(engine.memory.buffer).set(bytes, place);
    const start = engine[`ranksweep_${question}`]() >>> 0;
    const memory = new Uint8Array(engine.memory.buffer);
    return JSON.parse(new TextDecoder().decode(memory.subarray(start, memory.indexOf(0, start))));
  };
}

const CODE = Uint8Array.from(atob(catalogue.engine), (letter) => letter.charCodeAt(0));
const WORKER = URL.createObjectURL(
  new Blob(
    [
      `
  let engine;
  onmessage = async ({ data: [code, question, request] }) => {
    try {
      engine ??= await (${startEngine})(code);
      postMessage(engine(question, request));
    } catch (error) {
      engine = undefined;
      postMessage({ problem: "This is beyond what the browser can work out (" + error.message + ")." });
    }
  };`,
    ],
    { type: "text/javascript" },
  ),
);

/** Answers on another thread, so that typing never waits for it. A new question replaces one that is still open. */
export class Engine {
  constructor() {
    /** @type {Worker | undefined} */
    this.worker = undefined;
    this.busy = false;
  }

  cancel() {
    if (!this.busy) return;
    this.worker?.terminate();
    this.worker = undefined;
    this.busy = false;
  }

  /** @param {"estimate" | "best"} question @param {string} request @param {(answer: Answer) => void} answered */
  ask(question, request, answered) {
    this.cancel();
    this.busy = true;
    const worker = (this.worker ??= new Worker(WORKER));
    worker.onmessage = ({ data }) => {
      if (worker !== this.worker) return;
      this.busy = false;
      answered(data);
    };
    worker.postMessage([CODE, question, request]);
  }
}
