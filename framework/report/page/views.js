// Selects the results, snapshots and slices that a plot of states shows as panels or selectors.
'use strict';

/**
 * @typedef {{result: Result, table: Table, snapshot: Snapshot, axes: (Factor | undefined)[],
 *   states: number[], parts: {result: string, snapshot: string, panel: string}}} View
 *   `states` are the slice's non-terminal states; `parts` distinguish the view from the others.
 * @typedef {{axes: (table: Table) => (Factor | undefined)[],
 *   hasData: (snapshot: Snapshot, table: Table) => boolean, dataName: string, maxViewCount?: number,
 *   allowsMean?: boolean, unsliced?: boolean, oneResult?: boolean}} ViewOptions
 *   `dataName` names what `hasData` tests. Factors that are not axes are sliced unless `unsliced`.
 */

/** State s has the pairs from element s up to, but excluding, element s + 1. */
const getPairOffsets = memoize((/** @type {Table} */ table) => {
  let sum = 0;
  return [0, ...unpackArray(table.pair_counts).map((count) => (sum += count))];
});

const getLiveStates = memoize((/** @type {Table} */ table) =>
  unpackArray(table.pair_counts).flatMap((count, state) => (count > 0 ? [state] : [])),
);

const getLabels = memoize(
  (/** @type {Factor} */ factor) =>
    factor.labels ??
    unpackArray(factor.values).map((value) =>
      factor.sampled ? formatNumber(value) : String(value),
    ),
);

/** Sampled states are grid points over real observations. @param {Table} table */
function isSampled(table) {
  return table.factors.some((factor) => factor.sampled);
}

/** @param {Table} table @param {number} state */
function getPairs(table, state) {
  const first = getPairOffsets(table);
  const pairs = [];
  for (let pair = first[state]; pair < first[state + 1]; pair++) pairs.push(pair);
  return pairs;
}

/** @param {Table} table @param {string | undefined} name */
function findFactor(table, name) {
  const factor = table.factors.find((item) => item.name === name);
  if (name && !factor) throw new MissingDataError(`The states have no factor ${name}.`);
  return factor;
}

/** Returns the non-constant factors, by descending size. @param {Table} table */
function sortFactors(table) {
  const size = (/** @type {Factor} */ factor) => getLabels(factor).length;
  return table.factors.filter((factor) => size(factor) > 1).sort((a, b) => size(b) - size(a));
}

/** Returns the factors that a plot does not use, by descending size.
 * @param {Plot} plot @param {Table} table */
function getFreeFactors(plot, table) {
  const used = [plot.x, plot.y, plot.by, plot.panels, ...Object.keys(plot.at ?? {})];
  return sortFactors(table).filter((factor) => !used.includes(factor.name));
}

/** Returns [x, y]: the plot's axes, or else the map's, or else the two largest factors. The first
 * declared of those is y, or x if they are real coordinates.
 * @param {Plot} plot @param {Table} table */
function getPlane(plot, table) {
  const { grid, factors } = table;
  if (grid && !plot.x && !plot.y) return getMapAxes(table);
  const free = getFreeFactors(plot, table).slice(0, plot.x || plot.y ? 1 : 2);
  free.sort((a, b) => factors.indexOf(a) - factors.indexOf(b));
  if (isSampled(table)) free.reverse();
  const x = findFactor(table, plot.x) ?? free.pop() ?? factors[0];
  return [x, findFactor(table, plot.y) ?? free.pop()];
}

/** Returns the axis coordinates of a factor's values. @param {Factor | undefined} factor */
function getCoordinates(factor) {
  return factor ? unpackArray(factor.values) : [0];
}

/** @param {Factor | undefined} factor @returns {Axis} */
function createAxis(factor) {
  if (!factor) return { hidden: true };
  const title = formatTitle(factor.name);
  if (factor.sampled) return { title };
  return { title, ticks: getCoordinates(factor), names: factor.labels };
}

/** @param {Factor | undefined} factor @param {number} state */
function getValueIndex(factor, state) {
  return factor ? unpackArray(factor.of_state)[state] : 0;
}

/** @param {Factor | undefined} factor @param {number} state */
function getCoordinate(factor, state) {
  return getCoordinates(factor)[getValueIndex(factor, state)];
}

/** @param {Snapshot} snapshot @param {Result} result */
function getSnapshotName({ kind, run, runs, time }, result) {
  if (kind === 'iterate') return `iteration ${time}`;
  if (kind === 'checkpoint') return `after ${formatCount(time ?? 0, result.budget?.unit ?? '')}`;
  if (kind === 'mean') return `mean of ${formatCount(runs ?? 0, 'run')}`;
  if (kind === 'final' && run !== undefined && (result.runs ?? 0) > 1) return `run ${run}, final`;
  return kind;
}

/** @param {Snapshot} snapshot @param {string | number} requested */
function matchesSnapshot({ kind, run, time }, requested) {
  if (typeof requested === 'number') return time === requested && !run;
  if (requested === 'final') return kind === 'final' && !run;
  const plurals = { runs: 'final', checkpoints: 'checkpoint', iterates: 'iterate' };
  return kind === (getOwn(plurals, requested) ?? requested);
}

/** Selects a plot's results and snapshots, before they are sliced.
 * @param {Plot} plot @param {Choose} choose @param {ViewOptions} options
 * @param {number} maxViewCount */
function chooseSources(plot, choose, options, maxViewCount) {
  let sources = getResults(plot).flatMap((result) => {
    const { table } = result;
    if (!table) return [];
    const usable = table.snapshots.filter(
      (item) => item.kind !== 'column' && options.hasData(item, table),
    );
    const requested = toArray(plot.snapshots).flatMap((name) =>
      usable.filter((item) => matchesSnapshot(item, name)),
    );
    // A single run is its own mean.
    if (requested.length === 0 && plot.snapshots === 'mean')
      requested.push(...usable.filter((item) => matchesSnapshot(item, 'final')));
    return deduplicate(plot.snapshots == null ? usable : requested).map((snapshot) => ({
      ...{ result, table, snapshot },
      parts: { result: result.label, snapshot: getSnapshotName(snapshot, result), panel: '' },
    }));
  });
  if (sources.length === 0)
    throw new MissingDataError(`The stored tables have no ${options.dataName} for this figure.`);
  const selectPart = (/** @type {'result' | 'snapshot'} */ part) => {
    const choices = deduplicate(sources.map(({ parts }) => parts[part]));
    const final = sources.find(({ snapshot }) => matchesSnapshot(snapshot, 'final'));
    const initial = part === 'snapshot' && final ? choices.indexOf(final.parts[part]) : 0;
    const chosen = choices[choose(part, choices, initial)];
    sources = sources.filter(({ parts }) => parts[part] === chosen);
  };
  if (plot.snapshots == null) {
    // Final snapshots share one option, even if their names differ between results.
    const finals = sources.filter(({ snapshot }) => matchesSnapshot(snapshot, 'final'));
    if (deduplicate(finals.map(({ parts }) => parts.snapshot)).length > 1)
      finals.forEach(({ parts }) => (parts.snapshot = 'final'));
    selectPart('snapshot');
  }
  // An exact solution that all results share is shown once, after the results.
  const exact = Map.groupBy(
    sources.filter(({ snapshot }) => snapshot.kind === 'exact'),
    ({ snapshot }) => snapshot.values,
  );
  const duplicates = exact.size === 1 ? [...exact.values()][0] : [];
  if (options.oneResult || sources.length - Math.max(0, duplicates.length - 1) > maxViewCount)
    selectPart('result');
  else if (duplicates.length > 1) {
    sources = [...sources.filter((source) => !duplicates.includes(source)), duplicates[0]];
    duplicates[0].parts.result = '';
  }
  if (sources.length > maxViewCount) selectPart('snapshot');
  return sources;
}

/** Restricts the views to one value of a factor, or keeps all values if their mean is selected.
 * @param {View[]} views @param {Factor} factor @param {Plot} plot @param {Choose} choose
 * @param {boolean} [allowsMean] */
function sliceViews(views, factor, plot, choose, allowsMean) {
  const findOwnFactor = (/** @type {View} */ view) =>
    view.table.factors.find((item) => item.name === factor.name && !view.axes.includes(item));
  const reference = /** @type {View} */ (views.find((view) => findOwnFactor(view) === factor));
  const labels = getLabels(factor);
  const counts = labels.map(() => 0);
  for (const state of reference.states) counts[getValueIndex(factor, state)]++;
  const maxCount = getExtent(counts)[1];
  const pinned = getOwn(plot.at, factor.name);
  let initial = labels.indexOf(String(pinned));
  if (initial < 0 && typeof pinned === 'number') initial = getCoordinates(factor).indexOf(pinned);
  if (factor.sampled && pinned !== 'mean') {
    const [low, high] = getExtent(getCoordinates(factor));
    const requested = typeof pinned === 'number' ? pinned : (low + high) / 2;
    const distances = getCoordinates(factor).map((coordinate) => Math.abs(coordinate - requested));
    initial = distances.indexOf(Math.min(...distances));
  }
  if (initial < 0 && allowsMean && (pinned === 'mean' || reference.table.grid))
    initial = labels.length;
  if (initial < 0) initial = counts.findIndex((count) => count >= maxCount / 2);
  const options = allowsMean ? [...labels, 'mean over all'] : labels;
  const label = labels[choose(formatName(factor.name), options, initial)];
  if (label === undefined) return;
  for (const view of views) filterStates(view, findOwnFactor(view), label);
}

/** @param {View} view @param {Factor | undefined} factor @param {string} label */
function filterStates(view, factor, label) {
  if (!factor) return view;
  const position = getLabels(factor).indexOf(label);
  const positions = unpackArray(factor.of_state);
  view.states = view.states.filter((state) => positions[state] === position);
  return view;
}

/** @param {Plot} plot @param {Choose} choose @param {ViewOptions} options @returns {View[]} */
function chooseViews(plot, choose, options) {
  const maxViewCount = options.maxViewCount ?? 12;
  const first = findFirstTable(plot);
  const split = first && findFactor(first, plot.panels);
  const labels = split && getLabels(split).length <= maxViewCount ? getLabels(split) : [];
  const sources = chooseSources(plot, choose, options, maxViewCount / Math.max(1, labels.length));
  let views = sources.map((source) => ({
    ...source,
    axes: options.axes(source.table),
    states: getLiveStates(source.table),
  }));
  if (options.unsliced) return views;
  const others = views.flatMap(({ table, axes }) =>
    table.factors.filter((item) => !axes.includes(item)),
  );
  for (const [name, [factor]] of Map.groupBy(others, (item) => item.name)) {
    if (getLabels(factor).length > 1 && (name !== plot.panels || labels.length === 0))
      sliceViews(views, factor, plot, choose, options.allowsMean);
  }
  if (labels.length > 0) {
    views = views.flatMap((view) =>
      labels.map((label) => {
        const parts = { ...view.parts, panel: `${formatName(plot.panels)}: ${label}` };
        return filterStates({ ...view, parts }, findFactor(view.table, plot.panels), label);
      }),
    );
  }
  return views;
}

/** @param {View[]} views @param {keyof View['parts']} part */
function isVarying(views, part) {
  return views.some((view) => view.parts[part] !== views[0].parts[part]);
}

/** Joins the parts that distinguish a view from the others.
 * @param {View} view @param {View[]} views @param {string} [except] */
function getViewTitle(view, views, except) {
  const keys = /** @type {const} */ (['result', 'snapshot', 'panel']);
  const varying = keys.filter((key) => key !== except && isVarying(views, key));
  return varying.flatMap((key) => view.parts[key] || []).join(' · ');
}

/** Returns notes on what the views share and omit. @param {View[]} views */
function getViewNotes(views) {
  const [{ table, result, parts }] = views;
  const shared = [
    !isVarying(views, 'result') && study.results.length > 1 && parts.result,
    !isVarying(views, 'snapshot') && parts.snapshot !== 'final' && parts.snapshot,
  ];
  const notes = shared.some(Boolean) ? [`Shown: ${shared.filter(Boolean).join(', ')}.`] : [];
  const keptCount = unpackArray(table.pair_counts).length;
  if (keptCount < table.stored_states) {
    const strides = table.factors
      .filter(({ stride }) => stride > 1)
      .map(({ name, stride }) => `1 in ${stride} of ${formatName(name)}`);
    notes.push(
      `The page holds ${formatNumber(keptCount)} of ${formatCount(table.stored_states, 'state')} (${strides.slice(0, 4).join(', ')}${strides.length > 4 ? ', …' : ''}); the table file has all.`,
    );
  }
  if (isSampled(table))
    notes.push('Read on an even grid, which includes places where the agent has never been.');
  if (result.criterion.horizon && result.method)
    notes.push(`At the first of ${formatCount(result.criterion.horizon, 'step')}.`);
  if (views.every((view) => view.states.length === 0)) notes.push('No state has these values.');
  return notes;
}

/** Returns the mean value of the states at each [y][x], or NaN where there are none.
 * @param {View} view @param {(state: number) => number} getValue */
function tabulate({ axes: [x, y], states }, getValue) {
  const zeros = () => getCoordinates(y).map(() => getCoordinates(x).map(() => 0));
  const [sums, counts] = [zeros(), zeros()];
  for (const state of states) {
    const value = getValue(state);
    if (!Number.isFinite(value)) continue;
    sums[getValueIndex(y, state)][getValueIndex(x, state)] += value;
    counts[getValueIndex(y, state)][getValueIndex(x, state)]++;
  }
  return sums.map((row, i) => row.map((sum, j) => sum / counts[i][j]));
}
