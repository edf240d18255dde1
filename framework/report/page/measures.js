// Reads each result's statistics, confidence intervals and exact values, and formats them as tables.
'use strict';

/** `name` is a per-run statistic or a scalar of the result.
 * @param {Result} result @param {string} name */
function getStatistic(result, name) {
  const statistics = getOwn(result.statistics, name);
  const mean = parseNumber(statistics ? statistics.mean : getOwn(result, name));
  return { mean, margin: parseNumber(statistics?.high) - mean };
}

/** @param {Result} result @param {string} name */
function hasStatistic(result, name) {
  const hasUnendingRuns = name === 'greedy_value' && result.greedy_unending_runs > 0;
  return hasUnendingRuns || !Number.isNaN(getStatistic(result, name).mean);
}

/** Returns the objective, or the solved value if the study has only planners without runs. */
function getMainStatistic() {
  const names = [study.objective.figure, 'start_value', 'gain'];
  return (
    names.find((name) => study.results.some((result) => hasStatistic(result, name))) ?? names[0]
  );
}

/** Returns whether a curve or statistic is comparable with the result's exact values.
 * @param {Result} result @param {string} name */
function hasExactUnits(result, name) {
  if (name === 'greedy_value') return true;
  const tested = name.startsWith('test_');
  if (result.exploring_starts && !tested) return false;
  if (Boolean(tested && result.tested_elsewhere) !== Boolean(result.graded_elsewhere)) return false;
  const { kind, discount } = result.criterion;
  const quantity = name.replace(/^(test|mean|final)_/, '');
  if (quantity === 'reward') return kind === 'average' || (discount === 0 && result.one_state);
  return kind !== 'average' && quantity === (discount === 1 ? 'return' : 'discounted_return');
}

/** @typedef {{value: number, name: string}} Reference */

/** @param {Result} result @param {string} name @returns {Reference | undefined} */
function getReference(result, name) {
  const solved = result.converged ? (result.start_value ?? result.gain) : undefined;
  const value = parseNumber(result.optimal_value ?? solved);
  if (!Number.isFinite(value) || !hasExactUnits(result, name)) return undefined;
  let label = result.optimal === false ? 'exact value' : 'optimum';
  if (result.varies_over_time) label += solved === undefined ? ' at the end' : ' at the start';
  if (result.step_limit && name.endsWith('return')) label += ' (no step limit)';
  return { value, name: label };
}

/** Returns the results' distinct exact values, or none if there are too many to label.
 * @param {Result[]} results @param {string} name @returns {Reference[]} */
function getReferences(results, name) {
  const all = results.flatMap((result) => getReference(result, name) ?? []);
  const levels = [...Map.groupBy(all, ({ value }) => value.toPrecision(6)).values()];
  return levels.length > 4 ? [] : levels.map((group) => group[0]);
}

/** Returns notes on the runs that the statistics in `names` exclude.
 * @param {Result[]} results @param {string[]} names */
function getRunNotes(results, names) {
  const notes = [];
  const formatCounts = (/** @type {string} */ key, /** @type {string} */ total) => {
    const affected = results.filter((result) => result[key] > 0);
    const parts = affected
      .slice(0, 4)
      .map((r) => `${formatNumber(r[key])} of ${formatNumber(r[total])} for ${r.label}`);
    if (affected.length > 4)
      parts.push(`some for ${formatCount(affected.length - 4, 'other result')}`);
    return parts.join('; ');
  };
  if (names.includes('greedy_value') || names.includes('gap')) {
    const unending = formatCounts('greedy_unending_runs', 'graded_runs');
    if (unending) notes.push(`Final greedy policies that may never end are left out: ${unending}.`);
    else if (results.some((r) => r.greedy_unending_runs === 0 && r.criterion.kind === 'total'))
      notes.push('Every final greedy policy ends.');
  }
  const diverged = formatCounts('diverged', 'runs');
  if (diverged) notes.push(`Runs that diverged are left out: ${diverged}.`);
  if (names.some((name) => /^(greedy_|gap$)|rms_error$/.test(name)))
    notes.push(...getGradingNotes(results));
  return notes;
}

/** @param {Result[]} results */
function getGradingNotes(results) {
  const notes = deduplicate(results.flatMap((result) => result.grading_note ?? []));
  return notes.slice(0, 3).map((note) => `Grading: ${note}.`);
}

/** @typedef {{heading: string, cell: (result: Result) => string}} Column */

/** A greedy value is always followed by the count of the runs that it excludes.
 * @param {string} name @returns {Column[]} */
function getColumns(name) {
  const cell = (/** @type {Result} */ result) => {
    const { mean, margin } = getStatistic(result, name);
    if (name === 'error_bound') return formatNumber(mean, 2);
    return getOwn(result.statistics, name) ? formatInterval(mean, margin) : formatNumber(mean, 7);
  };
  const unending = (/** @type {Result} */ result) =>
    result.greedy_unending_runs === undefined || result.criterion.kind !== 'total'
      ? ''
      : `${formatNumber(result.greedy_unending_runs)} of ${formatNumber(result.graded_runs)}`;
  const column = { heading: formatTitle(name), cell };
  return name === 'greedy_value'
    ? [column, { heading: 'Unending runs', cell: unending }]
    : [column];
}

/** Omits columns that are empty in every row.
 * @param {Result[]} results @param {Column[]} columns */
function createResultTable(results, columns) {
  const shown = columns.filter((column) => results.some((result) => column.cell(result)));
  return createTable(['Agent', ...shown.map((column) => column.heading)], results.length, (row) => [
    results[row].label,
    ...shown.map((column) => column.cell(results[row])),
  ]);
}

/** Returns the `names` that some result has, and notes on the others.
 * @param {Result[]} results @param {string[]} names */
function filterStatistics(results, names) {
  const present = names.filter((name) => results.some((result) => hasStatistic(result, name)));
  if (present.length === 0) throw new MissingDataError(`No result has ${names.join(' or ')}.`);
  const absent = names.filter((name) => !present.includes(name));
  const notes = absent.length > 0 ? [`No result has ${absent.join(' or ')}.`] : [];
  return { names: present, notes: [...notes, ...getRunNotes(results, names)] };
}

/** @type {Draw} */
function drawTable(plot) {
  const results = getResults(plot, study.results);
  const { names, notes } = filterStatistics(results, toArray(plot.columns));
  return { title: 'Results', notes, table: createResultTable(results, names.flatMap(getColumns)) };
}
