// Plots a value for each state as a heat map, a surface or lines.
'use strict';

/** @param {string[]} colours */
function createScale(colours) {
  return colours.map((colour, i) => [i / (colours.length - 1), colour]);
}

const VIRIDIS = createScale(
  '#440154 #472d7b #3b528b #2c728e #21918c #28ae80 #5ec962 #addc30 #fde725'.split(' '),
);
const DIVERGING = createScale('#b2182b #ef8a62 #fddbc7 #f4f4f4 #d1e5f0 #67a9cf #2166ac'.split(' '));

/** @param {Table} table @param {string | number} name */
function findAction(table, name) {
  const action = table.actions.indexOf(String(name));
  if (action < 0) throw new MissingDataError(`There is no action ${name}.`);
  return action;
}

/** Returns an accessor for the quantity that `plot.of` names, or undefined if it is not stored.
 * @param {Plot} plot @param {Snapshot} snapshot @param {Table} table
 * @returns {((state: number) => number) | undefined} */
function getQuantity(plot, snapshot, table) {
  const makeAccessor = (/** @type {ArrayIndex | undefined} */ packed) =>
    packed === undefined ? undefined : (/** @type {number} */ index) => unpackArray(packed)[index];
  const findValues = (/** @type {string} */ kind, /** @type {string | undefined} */ name) =>
    makeAccessor(table.snapshots.find((item) => item.kind === kind && item.name === name)?.values);
  switch (plot.of) {
    case 'cost': {
      const value = makeAccessor(snapshot.values);
      return value && ((state) => 0 - value(state));
    }
    case 'gains':
      return makeAccessor(snapshot.gains);
    case 'column':
      return snapshot.kind === 'final' ? findValues('column', plot.column) : undefined;
    case 'error': {
      // A planner's iterates are compared with its final solution.
      const exact = findValues(snapshot.kind === 'iterate' ? 'final' : 'exact', undefined);
      const own = makeAccessor(snapshot.kind === 'exact' ? undefined : snapshot.values);
      return own && exact && ((state) => own(state) - exact(state));
    }
    case 'visits': {
      const visits = makeAccessor(snapshot.visits);
      return (
        visits && ((state) => getPairs(table, state).reduce((sum, pair) => sum + visits(pair), 0))
      );
    }
    case 'real_action':
    case 'action_values': {
      const values = makeAccessor(
        plot.of === 'real_action' ? snapshot.policy : snapshot.action_values,
      );
      const action = findAction(table, plot.action);
      const takesAction = (/** @type {number} */ pair) =>
        unpackArray(table.pair_action)[pair] === action;
      return values && ((state) => values(getPairs(table, state).find(takesAction) ?? -1) ?? NaN);
    }
    default:
      return makeAccessor(snapshot.values);
  }
}

/** @param {Plot} plot */
function getQuantityName(plot) {
  const value = getResults(plot)[0]?.criterion.kind === 'average' ? 'differential value' : 'value';
  /** @type {Record<string, string>} */
  const names = {
    error: `error in ${value}`,
    cost: 'cost to go',
    real_action: formatName(plot.action ?? ''),
    visits: 'visits',
    gains: 'gain',
    action_values: `value of ${plot.action}`,
    column: formatName(plot.column ?? ''),
  };
  return capitalise(names[plot.of] ?? value);
}

/** Returns a plot's views, each with its values indexed by [y][x].
 * @param {Plot} plot @param {Choose} choose @param {ViewOptions['axes']} axes
 * @param {number} [maxViewCount] */
function tabulateViews(plot, choose, axes, maxViewCount) {
  const name = getQuantityName(plot);
  const hasData = (/** @type {Snapshot} */ snapshot, /** @type {Table} */ table) =>
    Boolean(getQuantity(plot, snapshot, table));
  const views = chooseViews(plot, choose, {
    axes,
    hasData,
    dataName: name.toLowerCase(),
    maxViewCount,
    allowsMean: true,
  });
  const notes = getViewNotes(views);
  if (plot.of === 'error') notes.push('The estimate less the exact value.');
  const numbers = views.map((view) => {
    const getValue = getQuantity(plot, view.snapshot, view.table) ?? (() => NaN);
    if (view.states.some((state) => Math.abs(getValue(state)) === Infinity))
      notes.push('Infinite values are left blank.');
    return tabulate(view, getValue);
  });
  return { name, views, numbers, notes };
}

/** @param {Plot} plot @param {string} title @param {number[][][]} numbers @returns {Colours} */
function getColours(plot, title, numbers) {
  let [low, high] = getExtent(numbers.flat(2));
  if (!(low < high)) [low, high] = low === high ? [low - 1, high + 1] : [0, 1];
  const limit = Math.max(-low, high);
  if (plot.of === 'error' || (plot.of === 'real_action' && low < 0 && high > 0))
    return { title, scale: DIVERGING, range: plot.z_range ?? [-limit, limit] };
  return { title, scale: VIRIDIS, range: plot.z_range ?? [low, high] };
}

/** @param {View} view @param {string} content */
function formatCellHover({ axes }, content) {
  const coordinates = axes.flatMap((factor, i) =>
    factor ? `${escapeText(formatName(factor.name))} %{${'xy'[i]}}` : [],
  );
  return `${coordinates.join(', ')}<br>${content}<extra></extra>`;
}

/** Creates a heat map panel, which is drawn on the map if it has the map's axes.
 * @param {View} view @param {View[]} views @param {number[][]} z @param {Attributes} attributes
 *   Further attributes of the heat map trace. @returns {Panel} */
function createCellPanel(view, views, z, attributes) {
  const [x, y] = view.axes;
  const cells = {
    type: 'heatmap',
    x: getCoordinates(x),
    y: getCoordinates(y),
    z,
    coloraxis: 'coloraxis',
    hoverongaps: false,
    ...attributes,
  };
  const title = getViewTitle(view, views);
  if (isOnMap(view)) return createMapPanel(view, title, [cells]);
  return {
    title,
    traces: [cells],
    x: { ...createAxis(x), hidesGrid: true },
    y: { ...createAxis(y), hidesGrid: true },
  };
}

/** Cells are square unless the aspect ratio would be extreme. @param {View} view */
function getCellAspect(view) {
  const [columns, rows] = view.axes.map((factor) => getCoordinates(factor).length);
  if (isSampled(view.table) && rows > 1) return 0.75;
  return isOnMap(view)
    ? getMapAspect(view.table)
    : Math.min(1.25, Math.max(rows > 1 ? 0.4 : 0.12, rows / columns));
}

/** Labels each cell with its value, if the labels fit.
 * @param {View} view @param {number[][]} z @param {Colours} colours @param {number} width
 * @param {boolean} belowArrow @returns {Attributes[]} */
function createCellLabels(view, z, colours, width, belowArrow) {
  const [xs, ys] = view.axes.map(getCoordinates);
  const cell = width / xs.length;
  if (cell < (belowArrow ? 44 : 28) || cell * getCellAspect(view) * (xs.length / ys.length) < 18)
    return [];
  const size = Math.max(...colours.range.map(Math.abs));
  const maxDecimals = Math.max(0, (cell < 40 ? 1 : 2) - Math.floor(Math.log10(size)));
  const decimals = colours.integral ? 0 : Math.min(cell < 40 ? 2 : 3, maxDecimals);
  const cells = z.flatMap((row, i) =>
    row.flatMap((value, j) => (Number.isFinite(value) ? [{ i, j, value }] : [])),
  );
  const text = cells.map(({ value }) => formatFixed(Number(value.toFixed(decimals)) + 0, decimals));
  if (text.some((item) => measureText(item) * 0.85 > cell)) return [];
  const x = cells.map(({ j }) => xs[j]);
  const y = cells.map(({ i }) => ys[i] + (belowArrow ? 0.33 : 0));
  const textfont = { size: 11, color: cells.map(({ value }) => getTextColour(value, colours)) };
  return [{ x, y, text, mode: 'text', hoverinfo: 'skip', textfont }];
}

/** Returns a colour that contrasts with a cell. @param {number} value @param {Colours} colours */
function getTextColour(value, { scale, range: [low, high] }) {
  const fraction = (value - low) / (high - low);
  const isDark = scale === VIRIDIS ? fraction < 0.6 : Math.abs(fraction - 0.5) > 0.38;
  return isDark ? '#ffffff' : TEXT_COLOUR;
}

/** @type {Draw} */
function drawHeatMap(plot, choose) {
  const { name, views, numbers, notes } = tabulateViews(plot, choose, getPlane.bind(null, plot));
  const colours = getColours(plot, name, numbers);
  let anyArrows = false;
  const panels = views.map((view, v) => {
    const z = numbers[v];
    const hovertemplate = formatCellHover(view, '%{z:.6~g}');
    const panel = createCellPanel(view, views, z, { hovertemplate });
    const best = view.snapshot.greedy ?? view.snapshot.best;
    const arrows = plot.arrows && best !== undefined && supportsArrows(view);
    if (arrows) {
      const [x, y] = view.axes;
      const getColour = (/** @type {number} */ state) =>
        getTextColour(z[getValueIndex(y, state)][getValueIndex(x, state)], colours);
      panel.traces.push(...createArrowTraces(view, best, getColour, 0.24));
      notes.push('Arrows are the greedy moves, with their ties.');
      anyArrows = true;
    }
    const marks = panel.getSizedTraces;
    panel.getSizedTraces = (width) => {
      const labels = createCellLabels(view, z, colours, width, arrows);
      return [...(marks?.(width) ?? []), ...labels];
    };
    return panel;
  });
  const title = anyArrows ? `${name} and greedy policy` : name;
  return { title, notes, panels, colours, aspect: getCellAspect(views[0]) };
}

const hasWebGl = memoize(() => releaseWebGl(document.createElement('canvas')));

/** @type {Draw} */
function drawSurface(plot, choose) {
  const flat = getResults(plot).some(({ table }) => table && !getPlane(plot, table)[1]);
  if (flat) return drawLines(plot, choose);
  if (!hasWebGl(0)) {
    const drawing = drawHeatMap(plot, choose);
    drawing.notes.push('Drawn flat, as this browser offers no WebGL.');
    return drawing;
  }
  const { name, views, numbers, notes } = tabulateViews(plot, choose, getPlane.bind(null, plot), 4);
  const colours = { ...getColours(plot, name, numbers), hidden: true };
  const panels = views.map((view, v) => {
    const [x, y] = view.axes;
    const surface = {
      type: 'surface',
      x: getCoordinates(x),
      y: getCoordinates(y),
      z: numbers[v],
      coloraxis: 'coloraxis',
      hovertemplate: formatCellHover(view, '%{z:.6~g}'),
      lighting: { ambient: 0.85, diffuse: 0.45, specular: 0 },
    };
    return {
      title: getViewTitle(view, views),
      traces: [surface],
      x: createAxis(x),
      y: createAxis(y),
      z: { title: name, range: colours.range },
    };
  });
  return { title: `${name} surface`, notes: [...notes, 'Drag to turn it.'], panels, colours };
}

/** Plots lines along x: one for each value of the second axis if there is one, and else for each
 * snapshot or result.
 * @param {View[]} views @param {number[][][]} numbers @param {Axis} y @param {Attributes} style */
function createLinePanels(views, numbers, y, style = {}) {
  const oneViewPerPanel =
    deduplicate(views.map(({ parts }) => parts.result + parts.panel)).length === views.length;
  const varyingPart = isVarying(views, 'snapshot') && !oneViewPerPanel ? 'snapshot' : 'result';
  const part = views[0].axes[1] ? undefined : varyingPart;
  const lines = views.flatMap((view, v) => {
    const [x, by] = view.axes;
    const own = part === 'result' ? view.parts.result || view.parts.snapshot : view.parts.snapshot;
    const title = part === 'result' ? view.parts.panel : getViewTitle(view, views, part);
    return numbers[v].map((row, i) => ({
      view,
      title,
      x,
      row,
      name: by ? `${formatName(by.name)} ${getLabels(by)[i]}` : own,
    }));
  });
  const names = deduplicate(lines.map((line) => line.name));
  const shared = lines.filter(({ view }) => view.parts.result === '' && part === 'snapshot');
  const unshared = lines.filter((line) => !shared.includes(line));
  return [...Map.groupBy(unshared, (line) => line.title)].map(([title, own]) => ({
    title,
    traces: [
      ...own,
      ...shared.filter(({ view }) => view.parts.panel === own[0].view.parts.panel),
    ].map(({ view, x, row, name }) => {
      const isSolution =
        part &&
        (view.snapshot.kind === 'exact' ||
          (part === 'snapshot' && view.snapshot.kind === 'final' && view.result.method));
      const dash = view.snapshot.kind === 'exact' ? 'dash' : 'solid';
      const line = isSolution
        ? { color: TEXT_COLOUR, width: 1.8, dash }
        : getLineStyle(names.indexOf(name));
      const mode = row.length <= 40 ? 'lines+markers' : 'lines';
      return {
        x: getCoordinates(x),
        y: row,
        name,
        mode,
        line: { ...line, ...style },
        marker: { size: 5 },
        hovertemplate: '%{x}: %{y:.6~g}',
      };
    }),
    x: createAxis(own[0].x),
    y,
  }));
}

/** @type {Draw} */
function drawLines(plot, choose) {
  const axes = (/** @type {Table} */ table) => [
    findFactor(table, plot.x) ?? getFreeFactors(plot, table)[0] ?? table.factors[0],
    findFactor(table, plot.by),
  ];
  const { name, views, numbers, notes } = tabulateViews(plot, choose, axes, plot.by ? 12 : 36);
  const title = `${name} by ${formatName(views[0].axes[0]?.name ?? '')}`;
  return { title, notes, panels: createLinePanels(views, numbers, { title: name }) };
}
