// Runs the cost model, which is the command line's own C++, compiled to WebAssembly. See engine.hpp for its answers.
import { catalogue } from "analyzer/catalogue.js";

/** @typedef {import("pages/results.js").Result} Result */
/**
 * @typedef {{problem?: string, setting: Result, layout: Result, figures?: Result, outlook: Result, stages: Result[],
 *   pools: Result[], gaps: string[], asks?: string, named: Record<string, string>, repairs: Record<string, string>[],
 *   roomy?: boolean, headroom: number, fits?: boolean, points?: number, family: string,
 *   keys: Record<string, string>, warnings: string[]}} Answer
 */

/**
 * It refers to nothing outside itself, since the worker is made from its text.
 * @param {BufferSource} code @returns {Promise<(question: string, request: string) => Answer>}
 */
async function startEngine(code) {
  const module = await WebAssembly.compile(code);
  /** @param {number} start */
  const textAt = (start) => {
    const memory = new Uint8Array(engine.memory.buffer);
    return new TextDecoder().decode(memory.subarray(start >>> 0, memory.indexOf(0, start >>> 0)));
  };
  // Only a failing engine calls its other imports, such as the C library's system calls.
  const fail = () => {
    throw new Error("the engine stopped");
  };
  const calls = {
    ...Object.fromEntries(WebAssembly.Module.imports(module).map(({ name }) => [name, fail])),
    fd_prestat_get: () => 8, // EBADF: it has no folders.
    ranksweep_progress: (/** @type {number} */ share) => postMessage(share),
    ranksweep_refuse: (/** @type {number} */ message) => {
      throw Object.assign(new Error(textAt(message)), { name: "InputError" });
    },
  };
  /** @type {any} */
  const engine = (await WebAssembly.instantiate(module, { wasi_snapshot_preview1: calls, env: calls })).exports;
  engine._initialize();
  return (question, request) => {
    const bytes = new TextEncoder().encode(request);
    const place = engine.ranksweep_request(bytes.length) >>> 0;
    new Uint8Array(engine.memory.buffer).set(bytes, place);
    return JSON.parse(textAt(engine[`ranksweep_${question}`]()));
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
      const failure = "This is beyond what the browser can work out (" + error.message + ").";
      postMessage({ problem: error.name === "InputError" ? error.message : failure });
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

  /**
   * @param {"estimate" | "best" | "config"} question @param {string} request
   * @param {(answer: Answer) => void} answered @param {(share: number) => void} [progress]
   */
  ask(question, request, answered, progress) {
    this.cancel();
    this.busy = true;
    const worker = (this.worker ??= new Worker(WORKER));
    worker.onmessage = ({ data }) => {
      if (worker !== this.worker) return;
      this.busy = typeof data === "number";
      if (this.busy) progress?.(data);
      else answered(data);
    };
    worker.postMessage([CODE, question, request]);
  }
}
