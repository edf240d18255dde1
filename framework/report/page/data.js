// The embedded data: summary.json, with curves and tables attached to the plotted results. Numeric
// arrays are packed separately, and are referenced by index.
'use strict';

/**
 * @typedef {number} ArrayIndex An index for `unpackArray`.
 * @typedef {number | string | null | undefined} JsonNumber A number in JSON: null is NaN.
 * @typedef {{x: ArrayIndex, mean: ArrayIndex, margin: ArrayIndex, averaged: boolean}} Curve
 * @typedef {{name: string, first: number, stride: number, values: ArrayIndex, labels?: string[],
 *   of_state: ArrayIndex, sampled?: boolean}} Factor
 *   `of_state` gives each state's index in `values`. A real coordinate is `sampled`.
 * @typedef {{row_factor: number, column_factor: number, map: string[], moves?: number[][]}} Grid
 * @typedef {{rows: ArrayIndex, columns: ArrayIndex, states: number, finished: boolean}} Path
 * @typedef {{kind: string, name?: string, run?: number, runs?: number, time?: number,
 *   evaluated?: boolean, paths?: Path[], values?: ArrayIndex, gains?: ArrayIndex,
 *   action_values?: ArrayIndex, visits?: ArrayIndex, policy?: ArrayIndex, best?: ArrayIndex,
 *   greedy?: ArrayIndex}} Snapshot
 *   `best` flags the pairs that the policy takes, and `greedy` an evaluated policy's greedy pairs.
 * @typedef {{actions: string[], factors: Factor[], grid?: Grid, stored_states: number,
 *   pair_counts: ArrayIndex, pair_action: ArrayIndex, snapshots: Snapshot[],
 *   real_actions?: boolean}} Table
 *   With `real_actions`, `actions` names the action's coordinates, and `policy` has their values.
 * @typedef {{label: string, agent: string, environment: string, sweep: Record<string, any>,
 *   criterion: {kind: string, discount?: number, horizon?: number}, runs?: number,
 *   budget?: {unit: string, count: number}, statistics?: Record<string, Record<string, JsonNumber>>,
 *   curves?: Record<string, Curve>, table?: Table, [other: string]: any}} Result
 * @typedef {{first: string, second: string, better?: string, runs: number, difference: JsonNumber,
 *   high: JsonNumber, verdict: string, runs_needed?: number}} Comparison
 * @typedef {{type: string, results?: number[], [key: string]: any}} Plot As in a manifest.
 * @typedef {{title?: string, question?: string, finding?: string, seed?: number, results: Result[],
 *   objective: {figure: string, minimise: boolean}, comparisons: Comparison[], failures: string[],
 *   best: {label: string, against_next: Comparison}[], figures: (Plot | 'auto')[],
 *   featured: number[], failed: Result[]}} Study A failed result has only its identity.
 */

/** @type {Study} */
const study = JSON.parse(document.getElementById('study')?.textContent ?? '');
const packedArrays = (document.getElementById('arrays')?.textContent ?? '').split('\n');

/** @template K, V @param {(key: K) => V} compute @returns {(key: K) => V} */
function memoize(compute) {
  const cache = new Map();
  return (key) => cache.get(key) ?? cache.set(key, compute(key)).get(key);
}

const unpackArray = memoize((/** @type {ArrayIndex} */ index) => {
  const [type, base64] = packedArrays[index].split(':');
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return /** @type {number[]} */ ([...new (Reflect.get(window, `${type}Array`))(bytes.buffer)]);
});

/** @param {JsonNumber} stored */
function parseNumber(stored) {
  if (typeof stored === 'string') return stored === '-inf' ? -Infinity : Infinity;
  return stored ?? NaN;
}

/** Ignores inherited properties, because `key` comes from the user.
 * @template T @param {Record<string, T> | undefined} object @param {string} key */
function getOwn(object, key) {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** @template T @param {T | T[] | null | undefined} value @returns {T[]} */
function toArray(value) {
  return Array.isArray(value) ? value : value == null ? [] : [value];
}

/** @template T @param {Iterable<T>} items */
function deduplicate(items) {
  return [...new Set(items)];
}

/** Returns [min, max] of the finite numbers. @param {number[]} numbers */
function getExtent(numbers) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of numbers) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

/** Returns the results that a plot names, or else `defaults`.
 * @param {Plot} plot @param {Result[]} [defaults] */
function getResults(plot, defaults = study.featured.map((index) => study.results[index])) {
  return plot.results?.map((index) => study.results[index]) ?? defaults;
}

/** @param {Plot} plot */
function findFirstTable(plot) {
  return getResults(plot).find((result) => result.table)?.table;
}

/** Thrown if the results lack data that a plot needs. The page shows the message. */
class MissingDataError extends Error {}
