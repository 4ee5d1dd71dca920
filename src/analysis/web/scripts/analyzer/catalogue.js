// What the command embedded: the catalogue, the spec's keys, and the cost model.
import { pageData } from "pages/dom.js";

// The keys of one section of a request to the engine.
/** @typedef {Record<string, any>} EngineRecord */
/**
 * @typedef {{least: number, most: number, whole: boolean, flag: boolean, list: boolean, text: boolean,
 *   choices: string[], needs: string, meaning: string}} Key
 */

/**
 * @type {{title: string, version: string, profile: string, engine: string, most_pools: number, headroom: number,
 *   keys: Record<string, Key>, models: Record<string, EngineRecord>, stacks: Record<string, EngineRecord>,
 *   track_records: Record<string, EngineRecord>, devices: Record<string, {title: string, record: EngineRecord}>,
 *   defaults: Record<"model" | "training" | "layout", Record<string, string>>}}
 */
export const catalogue = pageData();
