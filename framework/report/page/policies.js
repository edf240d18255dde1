// Plots policies: action maps, thresholds, the actions of one state, and a table of states.
'use strict';

/** @param {Table} table @param {ArrayIndex} flags By pair. @param {number} state */
function getFlaggedActions(table, flags, state) {
  const flagged = getPairs(table, state).filter((pair) => unpackArray(flags)[pair] > 0);
  return flagged.map((pair) => unpackArray(table.pair_action)[pair]);
}

/** @param {Table} table @param {number[]} actions */
function formatActions(table, actions) {
  const names = actions.slice(0, 6).map((action) => table.actions[action]);
  return names.join(' or ') + (actions.length > 6 ? ' or …' : '');
}

/** Returns the action names as numbers if all are numeric and there are more than two.
 * @param {Table} table */
function parseActions({ actions }) {
  const numeric = actions.every((name) => /^[+-]?\d+(\.\d+)?$/.test(name));
  return numeric && actions.length > 2 ? actions.map(Number) : undefined;
}

/** @param {Plot} plot @param {Snapshot} snapshot */
function getPolicyFlags(plot, snapshot) {
  return (plot.greedy ? snapshot.greedy : undefined) ?? snapshot.best;
}

/** @param {Plot} plot @param {Choose} choose @param {ViewOptions['axes']} axes */
function choosePolicyViews(plot, choose, axes) {
  const hasData = (/** @type {Snapshot} */ snapshot) =>
    getPolicyFlags(plot, snapshot) !== undefined;
  return chooseViews(plot, choose, { axes, hasData, dataName: 'policy' }).map((view) => {
    const flags = getPolicyFlags(plot, view.snapshot) ?? 0;
    return {
      ...view,
      flags,
      getActions: (/** @type {number} */ state) => getFlaggedActions(view.table, flags, state),
    };
  });
}

/** @typedef {ReturnType<typeof choosePolicyViews>} PolicyViews */

/** Plots the action by one factor: a line for the first greedy action, and dots for ties.
 * @param {PolicyViews} views @param {string[]} notes @returns {Panel[]} */
function createActionLines(views, notes) {
  return views.map((view) => {
    const { table, axes, states, getActions } = view;
    const [factor] = axes;
    const numbers = parseActions(table);
    const getY = (/** @type {number} */ action) => numbers?.[action] ?? action;
    const ties = states.flatMap((state) =>
      getActions(state)
        .slice(1)
        .map((action) => [getCoordinate(factor, state), getY(action)]),
    );
    if (ties.length > 0)
      notes.push(
        'The line follows the first of the best actions; dots are those that tie with it.',
      );
    const [y] = tabulate(view, (state) => getY(getActions(state)[0]));
    const mode = y.length <= 40 ? 'lines+markers' : 'lines';
    const hovertemplate = '%{x}: %{y}<extra></extra>';
    const named = { ticks: table.actions.map((_, action) => action), names: table.actions };
    return {
      title: getViewTitle(view, views),
      traces: [
        {
          x: ties.map((tie) => tie[0]),
          y: ties.map((tie) => tie[1]),
          mode: 'markers',
          marker: { size: 4, color: '#9aa5b1' },
          hovertemplate,
        },
        {
          x: getCoordinates(factor),
          y,
          mode,
          line: { ...getLineStyle(0), shape: 'hvh' },
          hovertemplate,
        },
      ],
      x: createAxis(factor),
      y: { title: 'Action', ...(numbers ? { ticks: numbers } : named) },
    };
  });
}

/** Numeric actions get a scale, diverging if they have both signs. Others get a colour each.
 * @param {Table} table @returns {Colours} */
function getActionColours(table) {
  const numbers = parseActions(table);
  const count = table.actions.length;
  if (numbers || count > PALETTE.length) {
    const [low, high] = numbers ? getExtent(numbers) : [0, count - 1];
    const limit = Math.max(-low, high);
    const signed = low < 0 && high > 0;
    return {
      title: numbers ? 'Action' : 'Action’s index',
      scale: signed ? DIVERGING : VIRIDIS,
      range: signed ? [-limit, limit] : [low, high],
      integral: !numbers || numbers.every(Number.isInteger),
    };
  }
  const scale = table.actions.flatMap((_, a) => [
    [a / count, PALETTE[a]],
    [(a + 1) / count, PALETTE[a]],
  ]);
  return { title: '', scale, range: [-0.5, count - 0.5], hidden: true };
}

/** @param {PolicyViews} views @param {Colours} colours @param {string[]} notes
 * @returns {Panel[]} */
function createActionCells(views, colours, notes) {
  return views.map((view) => {
    const { table, axes, states, getActions } = view;
    const [x, y] = axes;
    const numbers = parseActions(table);
    // All actions tie at a sample where the approximator was never updated.
    const isBlank = (/** @type {number} */ state) =>
      isSampled(table) && getActions(state).length === table.actions.length;
    const z = tabulate(view, (state) =>
      isBlank(state) ? NaN : (numbers?.[getActions(state)[0]] ?? getActions(state)[0]),
    );
    const text = z.map((row) => row.map(() => ''));
    /** @type {number[]} */
    const tied = [];
    for (const state of states) {
      const actions = getActions(state);
      text[getValueIndex(y, state)][getValueIndex(x, state)] = escapeText(
        formatActions(table, actions),
      );
      if (isBlank(state)) notes.push('It is blank where all actions tie.');
      else if (actions.length > 1) tied.push(state);
    }
    const small = z.length <= 40 && z[0].length <= 40;
    const gap = small && !isOnMap(view) && colours.hidden ? 1 : 0;
    const panel = createCellPanel(view, views, z, {
      text,
      hovertemplate: formatCellHover(view, '%{text}'),
      xgap: gap,
      ygap: gap,
    });
    if (tied.length > 0) {
      notes.push(
        small
          ? 'A dot marks a tie, which has the colour of its first action.'
          : 'A tie has the colour of its first action.',
      );
      const getTiePositions = (/** @type {Factor | undefined} */ factor) =>
        small ? tied.map((state) => getCoordinate(factor, state)) : [];
      panel.traces.push({
        x: getTiePositions(x),
        y: getTiePositions(y),
        mode: 'markers',
        marker: { size: 4, color: '#fff', line: { color: TEXT_COLOUR, width: 0.7 } },
        hoverinfo: 'skip',
      });
    }
    if (colours.hidden) {
      const createLegendEntry = (/** @type {string} */ name, /** @type {number} */ a) => ({
        name,
        x: [null],
        y: [null],
        mode: 'markers',
        marker: { symbol: 'square', size: 12, color: PALETTE[a] },
      });
      panel.traces.push(...table.actions.map(createLegendEntry));
    } else if (numbers && tied.length === 0 && !panel.getSizedTraces) {
      panel.getSizedTraces = (width) => createCellLabels(view, z, colours, width, false);
    }
    return panel;
  });
}

/** Plots a real action as a value, one coordinate at a time.
 * @param {Plot} plot @param {Choose} choose @param {Table} table */
function drawRealPolicy(plot, choose, table) {
  const { actions } = table;
  const action = actions[actions.length > 1 ? choose('coordinate', actions) : 0];
  const flat = (plot.x && !plot.y) || !getPlane(plot, table)[1];
  return (flat ? drawLines : drawHeatMap)({ ...plot, of: 'real_action', action }, choose);
}

/** @type {Draw} */
function drawPolicy(plot, choose) {
  const table = findFirstTable(plot);
  if (table?.real_actions) return drawRealPolicy(plot, choose, table);
  const axes = (/** @type {Table} */ table) =>
    plot.x && !plot.y ? [findFactor(table, plot.x)] : getPlane(plot, table);
  const views = choosePolicyViews(plot, choose, axes);
  const [first] = views;
  const title = plot.greedy ? 'Greedy policy' : 'Policy';
  const notes = getViewNotes(views);
  if (views.some((view) => view.snapshot.kind === 'mean'))
    notes.push('A mean shows the action that most runs take.');
  if (views.some((view) => view.snapshot.evaluated && !plot.greedy))
    notes.push('The likeliest actions of the evaluated policy.');
  if (views.some((view) => view.snapshot.kind === 'iterate'))
    notes.push('An iterate shows just one of any actions that tie.');
  if (!first.axes[1]) return { title, panels: createActionLines(views, notes), notes };
  if (views.every(supportsArrows)) {
    const panels = views.map((view) => {
      const panel = createMapPanel(view, getViewTitle(view, views), []);
      panel.traces.push(...createArrowTraces(view, view.flags, () => TEXT_COLOUR, 0.32));
      return panel;
    });
    return { title, panels, notes, aspect: getCellAspect(first) };
  }
  const colours = getActionColours(first.table);
  const panels = createActionCells(views, colours, notes);
  return { title, panels, notes, colours, aspect: getCellAspect(first) };
}

/** For a line of states along a factor, returns the smallest value from which all take the action
 * (or NaN), and whether no state below that value takes it.
 * @param {number[]} states @param {Factor} factor
 * @param {(state: number) => boolean} takesAction */
function findThreshold(states, factor, takesAction) {
  const ordered = states.toSorted((a, b) => getValueIndex(factor, b) - getValueIndex(factor, a));
  const firstMismatch = ordered.findIndex((state) => !takesAction(state));
  const count = firstMismatch < 0 ? ordered.length : firstMismatch;
  const value = count === 0 ? NaN : getCoordinate(factor, ordered[count - 1]);
  return { value, monotonic: !ordered.slice(count).some(takesAction) };
}

/** @type {Draw} */
function drawThreshold(plot, choose) {
  const views = choosePolicyViews(plot, choose, (table) => {
    const [x, y] = getPlane(plot, table);
    if (!y) throw new MissingDataError('A threshold needs two factors.');
    return [x, findFactor(table, plot.by), y];
  });
  const notes = getViewNotes(views);
  const numbers = views.map(({ table, axes: [x, by, y], states, getActions }) => {
    const action = findAction(table, plot.action);
    const rows = getCoordinates(by).map(() => getCoordinates(x).map(() => NaN));
    const lines = Map.groupBy(
      states,
      (state) => `${getValueIndex(x, state)} ${getValueIndex(by, state)}`,
    );
    for (const line of lines.values()) {
      const { value, monotonic } = findThreshold(line, /** @type {Factor} */ (y), (state) =>
        getActions(state).includes(action),
      );
      rows[getValueIndex(by, line[0])][getValueIndex(x, line[0])] = value;
      if (!monotonic) notes.push(`In places the policy also takes ${plot.action} below the line.`);
      if (Number.isNaN(value))
        notes.push(`There is no point where it does not take ${plot.action} at the top.`);
    }
    return rows;
  });
  const y = /** @type {Factor} */ (views[0].axes[2]);
  const [low, high] = getExtent(numbers.flat(2));
  const filterVisible = (/** @type {any[] | undefined} */ all) =>
    all?.filter((_, i) => getCoordinates(y)[i] >= low - 1 && getCoordinates(y)[i] <= high + 1);
  const discreteAxis = {
    title: formatTitle(y.name),
    range: low <= high ? [low - 1.2, high + 1.2] : undefined,
    ticks: filterVisible(getCoordinates(y)),
    names: filterVisible(y.labels),
  };
  const axis = y.sampled ? createAxis(y) : discreteAxis;
  const title = `Smallest ${formatName(y.name)} from which the policy takes ${plot.action}`;
  return { title, notes, panels: createLinePanels(views, numbers, axis, { shape: 'hvh' }) };
}

/** @type {Draw} */
function drawActions(plot, choose) {
  const of = /** @type {'visits' | 'action_values' | 'policy'} */ (plot.of ?? 'visits');
  const name = { visits: 'Times taken', action_values: 'Value', policy: 'Probability' }[of];
  const hasData = (/** @type {Snapshot} */ snapshot) => snapshot[of] !== undefined;
  const views = chooseViews(plot, choose, { axes: () => [], hasData, dataName: formatName(of) });
  const { actions } = views[0].table;
  const traces = views.map((view, v) => {
    const pairs = view.states.flatMap((state) => getPairs(view.table, state));
    return {
      type: 'bar',
      name: getViewTitle(view, views),
      marker: { color: getLineStyle(v).color },
      hovertemplate: '%{y:.6~g}',
      x: pairs.map((pair) => unpackArray(view.table.pair_action)[pair]),
      y: pairs.map((pair) => unpackArray(view.snapshot[of] ?? 0)[pair]),
    };
  });
  const x = { title: 'Action', ticks: actions.map((_, a) => a), names: actions, hidesGrid: true };
  return {
    title: `${name} by action`,
    notes: getViewNotes(views),
    panels: [{ traces, x, y: { title: name } }],
    height: 260,
  };
}

/** @type {Draw} */
function drawStates(plot, choose) {
  const hasData = (/** @type {Snapshot} */ snapshot) => snapshot.values !== undefined;
  const views = chooseViews(plot, choose, {
    axes: () => [],
    hasData,
    dataName: 'values',
    unsliced: true,
    oneResult: true,
  });
  const { table, snapshot, states } = views[views.length - 1];
  const { gains, best, greedy } = snapshot;
  const extraSnapshots = table.snapshots.filter(
    ({ kind }) =>
      (kind === 'column' && snapshot.kind === 'final') ||
      (kind === 'exact' && views.every((view) => view.snapshot.kind !== kind)),
  );
  /** @type {[string, ArrayIndex | undefined][]} */
  const numbers = views.map((view) => [
    capitalise(getViewTitle(view, views) || getQuantityName(plot)),
    view.snapshot.values,
  ]);
  numbers.push(['Gain', gains]);
  for (const other of extraSnapshots)
    numbers.push([formatTitle(other.name ?? 'exact value'), other.values]);
  /** @type {{heading: string, cell: (state: number) => string}[]} */
  const columns = table.factors.map((factor) => ({
    heading: formatTitle(factor.name),
    cell: (state) => getLabels(factor)[getValueIndex(factor, state)],
  }));
  for (const [heading, packed] of numbers) {
    if (packed !== undefined)
      columns.push({ heading, cell: (state) => formatNumber(unpackArray(packed)[state], 6) });
  }
  for (const [heading, flags] of Object.entries({ Action: best, 'Greedy action': greedy })) {
    if (flags !== undefined)
      columns.push({
        heading,
        cell: (state) => formatActions(table, getFlaggedActions(table, flags, state)),
      });
  }
  const cells = (/** @type {number} */ row) => columns.map(({ cell }) => cell(states[row]));
  const headings = columns.map(({ heading }) => heading);
  return {
    title: 'States',
    notes: getViewNotes(views),
    table: createTable(headings, states.length, cells),
  };
}
