// Chooses the default plots from a study's curves, factors, actions and map.
'use strict';

/** These curves duplicate another curve, or are shown as its reference lines. */
const REDUNDANT_CURVES = ['gap', 'optimal_value', 'policy_value', 'test_discounted_return'];

/** @param {Result[]} results @returns {Plot[]} */
function chooseCurvePlots(results) {
  const names = matchCurveNames(results, ['*']);
  const getMeans = (/** @type {string} */ name) =>
    results.flatMap((result) => getSeries(result, name)?.y ?? []);
  const isInformative = (/** @type {string} */ name) => {
    const values = getMeans(name);
    const [low, high] = getExtent(values);
    if (name === 'return' || name === 'reward') return true;
    if (REDUNDANT_CURVES.includes(name) || name.startsWith('run_0.') || !(low < high)) return false;
    if (!name.endsWith('steps')) return true;
    // If every reward is -1, the step count is just the negated return.
    const returns = getMeans(name.replace('steps', 'return'));
    return values.some((steps, i) => Math.abs(steps + returns[i]) > 1e-4 * steps);
  };
  const chosen = names.filter(isInformative);
  const getRank = (/** @type {string} */ name) =>
    study.objective.figure.replace(/^(mean|final)_/, '') === name ? 0 : 1;
  /** @type {Plot[]} */
  const plots = chosen
    .sort((a, b) => getRank(a) - getRank(b))
    .map((y) => ({ type: 'curve', y, transform: y === 'episodes' ? 'cumulative' : undefined }));
  const varies = (/** @type {string} */ name) =>
    deduplicate(getMeans(name)).length > results.length;
  if (matchCurveNames(results, ['run_0.*']).some(varies))
    plots.push({ type: 'curve', y: 'run_0.*' });
  return plots;
}

/** Returns a threshold plot if one of two actions is taken above some value of a factor.
 * @param {Table} table @param {Factor[]} plane @returns {Plot[]} */
function chooseThresholdPlot(table, plane) {
  const flags = ['exact', 'final']
    .map((kind) => table.snapshots.find((item) => item.kind === kind)?.best)
    .find((best) => best !== undefined);
  if (table.actions.length !== 2 || flags === undefined || isSampled(table)) return [];
  for (const y of plane.filter((factor) => !factor.labels)) {
    const others = table.factors.filter((factor) => factor !== y);
    const getLineKey = (/** @type {number} */ state) =>
      others.map((factor) => getValueIndex(factor, state)).join();
    const lines = [...Map.groupBy(getLiveStates(table), getLineKey).values()];
    for (const action of [0, 1]) {
      const found = lines.map((line) =>
        findThreshold(line, y, (state) => getFlaggedActions(table, flags, state).includes(action)),
      );
      const values = found
        .filter(({ value, monotonic }) => monotonic && !Number.isNaN(value))
        .map(({ value }) => value);
      if (values.length < 0.7 * lines.length || deduplicate(values).length < 2) continue;
      const x = plane.find((factor) => factor !== y);
      const rest = sortFactors(table).filter((factor) => !plane.includes(factor));
      const by = rest.length === 1 && getLabels(rest[0]).length <= 4 ? rest[0].name : undefined;
      return [{ type: 'threshold', action: table.actions[action], x: x?.name, y: y.name, by }];
    }
  }
  return [];
}

/** @param {Table} table @returns {Plot[]} */
function chooseStatePlots(table) {
  const has = (/** @type {keyof Snapshot} */ key, kind = 'final') =>
    table.snapshots.some((item) => item.kind === kind && item[key] !== undefined);
  /** @param {any} condition @param {Plot} plot */
  const includeIf = (condition, plot) => (condition ? [plot] : []);
  const factors = sortFactors(table);
  const sizes = factors.map((factor) => getLabels(factor).length);
  const iterates = has('values', 'iterate');
  const policy = includeIf(has(table.real_actions ? 'policy' : 'best'), { type: 'policy' });
  const columns = table.snapshots.filter(({ kind }) => kind === 'column');
  const byIterate = { snapshots: ['iterates', 'final'] };
  const maps = [
    ...includeIf(has('values', 'exact') && has('values'), { type: 'heat_map', of: 'error' }),
    ...includeIf(iterates, { type: 'heat_map', arrows: true, ...byIterate }),
    ...includeIf(iterates && !table.grid?.moves, { type: 'policy', snapshots: 'iterates' }),
    ...columns.map(({ name }) => ({ type: 'heat_map', of: 'column', column: name })),
  ];
  if (table.stored_states === 1) {
    return /** @type {const} */ (['visits', 'action_values']).flatMap((of) =>
      includeIf(has(of), { type: 'actions', of }),
    );
  }
  if (table.grid) {
    const snapshots = has('paths', 'checkpoint') ? ['checkpoints', 'final'] : undefined;
    const arrows =
      table.grid.moves && getMapAxes(table).every((factor) => getLabels(factor).length <= 50);
    return [
      ...includeIf(has('paths'), { type: 'paths', snapshots }),
      ...includeIf(has('values'), { type: 'heat_map', arrows }),
      ...(arrows || !table.grid.moves ? [] : policy),
      ...maps,
    ];
  }
  // A factor with non-numeric labels or very few values is unsuitable as an axis.
  const isCategorical =
    sizes.length === 1 && factors[0].labels?.some((label) => !/^-?\d+$/.test(label));
  if (sizes.length === 0 || sizes[0] <= 3 || isCategorical)
    return includeIf(has('values'), { type: 'states', ...(iterates ? byIterate : {}) });
  if (sizes.length === 1) {
    const withExact = has('values', 'exact') ? ['final', 'exact'] : undefined;
    return [
      ...includeIf(has('values'), {
        type: 'lines',
        snapshots: iterates ? byIterate.snapshots : withExact,
      }),
      ...(table.actions.length > 1 || table.real_actions ? policy : []),
      ...columns.map(({ name }) => ({ type: 'lines', of: 'column', column: name })),
    ];
  }
  const panels = sizes.length === 3 && sizes[2] === 2 ? factors[2].name : undefined;
  const values =
    sizes[1] <= 5
      ? [{ type: 'lines', by: factors[1].name }]
      : ['surface', 'heat_map'].map((type) => ({ type, panels }));
  return [
    ...(has('values') ? values : []),
    ...policy.map((plot) => ({ ...plot, panels })),
    ...chooseThresholdPlot(table, factors.slice(0, 2)),
    ...maps.map((plot) => ({ ...plot, panels })),
  ];
}

/** @returns {Plot[]} */
function chooseDefaultPlots() {
  const results = getResults({ type: 'auto' });
  const swept = study.results.filter(
    (result) => Object.keys(result.sweep).length > 0 && hasStatistic(result, getMainStatistic()),
  );
  const graded = swept.some((result) => hasStatistic(result, 'greedy_value') && !result.one_state);
  const y = deduplicate([getMainStatistic(), ...(graded ? ['greedy_value'] : [])]);
  const sweeps = swept.length > 1 ? [{ type: 'sweep', y }] : [];
  const curves = chooseCurvePlots(results);
  const tables = results.flatMap((result) => result.table ?? []);
  // The table with the most plots decides, because a plot omits results that lack its data.
  const states = tables.map(chooseStatePlots).reduce((a, b) => (b.length > a.length ? b : a), []);
  return [...curves.slice(0, 1), ...sweeps, ...curves.slice(1), ...states];
}
