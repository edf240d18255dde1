// Builds the page header: the question, the setup, the results and the comparisons.
'use strict';

/** @param {Result} result */
function describeCriterion({ criterion: { kind, discount, horizon }, one_state: oneState }) {
  if (kind === 'average') return 'average reward';
  if (discount === 0 && oneState) return 'reward per step';
  const sum = discount === 1 ? 'total reward' : `discount ${formatNumber(discount ?? NaN, 10)}`;
  return horizon ? `${sum} over ${formatCount(horizon, 'step')}` : sum;
}

/** Lists the settings that all results share. */
function describeSetup() {
  /** @type {((result: Result) => string | undefined)[]} */
  const getters = [
    (result) => result.environment,
    (result) => result.states && formatCount(result.states, 'state'),
    describeCriterion,
    ({ runs, budget }) =>
      budget && `${formatCount(runs ?? 0, 'run')} of ${formatCount(budget.count, budget.unit)}`,
    (result) => result.step_limit && `at most ${formatCount(result.step_limit, 'step')} an episode`,
    (result) =>
      result.budget && typeof study.seed === 'number' ? `seed ${study.seed}` : undefined,
  ];
  const values = getters.map((get) => deduplicate(study.results.map(get)).filter(Boolean));
  return values.flatMap((options) => (options.length === 1 ? options : [])).join(' · ');
}

/** @param {Comparison} comparison */
function describeComparison(comparison) {
  const { first, second, better, verdict, runs_needed: requiredRunCount } = comparison;
  const difference = parseNumber(comparison.difference);
  const interval = formatInterval(Math.abs(difference), parseNumber(comparison.high) - difference);
  if (better !== undefined)
    return `${better} beats ${better === first ? second : first} by ${interval}.`;
  const estimate = requiredRunCount ? `; about ${formatCount(requiredRunCount, 'run')} might` : '';
  return `${first} and ${second}: ${verdict}${estimate}.`;
}

function createComparisons() {
  const sentences = [
    ...study.comparisons.map(describeComparison),
    ...study.best.map((best) => `Best setting: ${describeComparison(best.against_next)}`),
  ];
  if (sentences.length === 0) return [];
  const createList = (/** @type {string[]} */ subset) =>
    createElement('ul', {}, ...subset.map((sentence) => createElement('li', {}, sentence)));
  const shown = sentences.length <= 8 ? sentences.length : 6;
  const remainder = createList(sentences.slice(shown));
  const summary = createElement('summary', {}, `${formatNumber(sentences.length - shown)} more`);
  const { figure: statistic, minimise } = study.objective;
  const basis = `By ${formatName(statistic)}, where ${minimise ? 'lower' : 'higher'} is better. Each margin is the 95% interval of the differences between paired runs, not adjusted for the number of comparisons.`;
  return [
    createElement('h2', {}, 'Comparisons'),
    createList(sentences.slice(0, shown)),
    createElement('details', { hidden: shown === sentences.length }, summary, remainder),
    createElement('p', { className: 'note' }, basis),
  ];
}

/** @param {Result} result */
function describeFailure({ failed }) {
  if (!failed) return '';
  return failed.run === undefined ? 'failed' : `failed in run ${failed.run}`;
}

function createResults() {
  const objective = study.objective.figure;
  const names = deduplicate([
    ...['start_value', 'live_value', 'gain', 'error_bound'],
    ...[objective, objective.replace(/^mean_/, 'final_')],
    ...['test_return', 'greedy_value', 'optimal_value', 'policy_value'],
  ]);
  const median = {
    heading: 'Median run',
    cell: (/** @type {Result} */ result) =>
      (result.runs ?? 0) < 4
        ? ''
        : formatNumber(parseNumber(getOwn(result.statistics, objective)?.median)),
  };
  /** @type {Column[]} */
  const columns = names.flatMap((name) => [
    ...getColumns(name),
    ...(name === objective ? [median] : []),
  ]);
  const anyRuns = study.results.some((result) => result.budget);
  columns.push(
    { heading: 'Status', cell: describeFailure },
    {
      heading: 'Diverged runs',
      cell: (r) =>
        r.diverged ? `${formatNumber(r.diverged)} of ${formatNumber(r.runs ?? 0)}` : '',
    },
    {
      heading: 'Method',
      cell: (r) => (r.converged === false ? 'not converged' : anyRuns ? '' : (r.method ?? '')),
    },
  );
  const best = new Set(study.best.map(({ label }) => label));
  const reordered = study.results.length > 20 && best.size > 0;
  const getRank = (/** @type {Result} */ result) => (reordered && best.has(result.label) ? 0 : 1);
  const isRecorded = (/** @type {string} */ name) =>
    study.results.some((result) => hasStatistic(result, name));
  const notes = [
    study.results.some((result) => (result.runs ?? 0) > 1) &&
      'Means over runs, with 95% intervals.',
    isRecorded(objective.replace(/^mean_/, 'final_')) &&
      objective.startsWith('mean_') &&
      '“Final” is the last tenth of a run.',
    isRecorded('greedy_value') &&
      'The greedy value is the exact value of the final policy without exploration.',
    isRecorded('greedy_value') &&
      study.results.some((result) => result.criterion.kind === 'total') &&
      'Runs in which that policy may never end are counted beside it and left out of it.',
    reordered && 'The best settings come first.',
    ...getGradingNotes(study.results),
  ];
  return [
    createElement('h2', {}, 'Results'),
    createResultTable(
      [...study.failed, ...study.results.toSorted((a, b) => getRank(a) - getRank(b))],
      columns,
    ),
    createElement('p', { className: 'note' }, notes.filter(Boolean).join(' ')),
  ];
}

function createOverview() {
  const allResults = [...study.results, ...study.failed];
  const agents = deduplicate(allResults.map((result) => result.agent));
  const problem = formatTitle(allResults[0].environment);
  document.title =
    study.title ??
    (agents.length > 3 || agents[0] === 'auto' ? problem : `${problem}: ${agents.join(', ')}`);
  const failures = study.failures.slice(0, 5);
  if (study.failures.length > 5)
    failures.push(`… and ${study.failures.length - 5} more, in summary.json`);
  /** @param {string} className @param {string | undefined} text */
  const createParagraph = (className, text) =>
    text ? [createElement('p', { className }, text)] : [];
  return createElement(
    'header',
    {},
    createElement('h1', {}, study.title ?? document.title),
    ...createParagraph('note', describeSetup()),
    ...createParagraph('question', study.question),
    ...createParagraph('finding', study.finding),
    ...failures.flatMap((failure) => createParagraph('failure', failure)),
    ...createResults(),
    ...createComparisons(),
  );
}
