// Draws walls, markers, arrows and paths for an environment that declares a map.
'use strict';

/** @param {Table} table @returns {Factor[]} The column and row factors, if it has a map. */
function getMapAxes({ grid, factors }) {
  return grid ? [factors[grid.column_factor], factors[grid.row_factor]] : [];
}

/** @param {View} view */
function isOnMap({ table, axes }) {
  const [x, y] = getMapAxes(table);
  return x !== undefined && axes[0] === x && axes[1] === y;
}

/** Requires actions that are moves, and cells large enough for an arrow. @param {View} view */
function supportsArrows(view) {
  const isSmall = view.axes.every((factor) => getCoordinates(factor).length <= 50);
  return isOnMap(view) && Boolean(view.table.grid?.moves) && isSmall;
}

/** The range includes the outer edges of the end cells. @param {Factor} factor */
function getCellRange(factor) {
  const [low, high] = getExtent(getCoordinates(factor));
  return [low - factor.stride / 2, high + factor.stride / 2];
}

/** @param {Table} table */
function getMapAspect(table) {
  const [[left, right], [top, bottom]] = getMapAxes(table).map(getCellRange);
  return (bottom - top) / (right - left);
}

/** @param {number[][][]} strokes Lists of [x, y]. @param {Attributes} line @returns {Attributes} */
function createStrokeTrace(strokes, line) {
  const getComponent = (/** @type {number} */ i) =>
    strokes.flatMap((stroke) => [...stroke.map((point) => point[i]), null]);
  return { x: getComponent(0), y: getComponent(1), mode: 'lines', line, hoverinfo: 'skip' };
}

/** Draws the `fills` traces above the map's marked cells and below its walls.
 * @param {View} view @param {string} title @param {Attributes[]} fills @returns {Panel} */
function createMapPanel({ table }, title, fills) {
  const [columns, rows] = getMapAxes(table);
  const [x, y] = [columns, rows].map(getCoordinates);
  const [[left, right], [top, bottom]] = [columns, rows].map(getCellRange);
  const cells = (table.grid?.map ?? []).map((line) => [...line]);
  /** @param {(cell: string) => boolean} predicate @param {string} colour */
  const createLayer = (predicate, colour) => ({
    type: 'heatmap',
    x,
    y,
    z: cells.map((line) => line.map((cell) => (predicate(cell) ? 1 : null))),
    colorscale: createScale([colour, colour]),
    zmin: 0,
    zmax: 1,
    showscale: false,
    hoverinfo: 'skip',
  });
  const hasGridLines = Math.max(x.length, y.length) <= 50 && columns.stride * rows.stride === 1;
  const gridLines = [
    [
      [left, top],
      [right, top],
      [right, bottom],
      [left, bottom],
      [left, top],
    ],
    ...(hasGridLines ? x.slice(1) : []).map((coordinate) => [
      [coordinate - 0.5, top],
      [coordinate - 0.5, bottom],
    ]),
    ...(hasGridLines ? y.slice(1) : []).map((coordinate) => [
      [left, coordinate - 0.5],
      [right, coordinate - 0.5],
    ]),
  ];
  const isMark = (/** @type {string} */ cell) => cell !== '.' && cell !== '#';
  const marks = cells.flatMap((line, i) =>
    line.flatMap((cell, j) => (isMark(cell) ? [{ cell, i, j }] : [])),
  );
  const getSizedTraces = (/** @type {number} */ width) => {
    const size = width / x.length;
    if (size < 7) return [];
    const getCellIndex = (/** @type {number} */ state) =>
      getValueIndex(rows, state) * x.length + getValueIndex(columns, state);
    const live = new Set(getLiveStates(table).map(getCellIndex));
    // The marker moves to the corner of a cell that also has a number or an arrow.
    const shift = marks.map(({ i, j }) => (size >= 24 && live.has(i * x.length + j) ? 0.33 : 0));
    const marker = {
      symbol: 'square',
      color: '#ffffffd9',
      size: marks.map(({ i, j }) =>
        fills.length > 0 && live.has(i * x.length + j) ? Math.min(13, size) : 0,
      ),
      line: { width: 0 },
      opacity: 1,
    };
    return [
      {
        x: marks.map(({ j }, m) => x[j] - shift[m]),
        y: marks.map(({ i }, m) => y[i] - shift[m]),
        text: marks.map(({ cell }) => `<b>${escapeText(cell)}</b>`),
        marker,
        mode: 'markers+text',
        hoverinfo: 'skip',
        textfont: { size: shift.map((moved) => (moved ? 10 : Math.min(14, size * 0.8))) },
      },
    ];
  };
  return {
    title,
    traces: [
      createLayer(isMark, '#e4e7eb'),
      ...fills,
      createLayer((cell) => cell === '#', '#616e7c'),
      createStrokeTrace(gridLines, { color: '#7b879455', width: 1 }),
    ],
    x: { hidden: true, range: [left, right] },
    y: { hidden: true, range: [bottom, top] },
    getSizedTraces,
  };
}

/** Draws an arrow for each flagged pair: across the cell if it is the only one, and from the centre
 * if it is tied. An action that does not move is a small diamond.
 * @param {View} view @param {ArrayIndex} flags @param {(state: number) => string} getColour
 * @param {number} radius The length of an arrow from the centre, in cells. */
function createArrowTraces({ table, axes: [columns, rows], states }, flags, getColour, radius) {
  const getStrokes = (/** @type {number} */ state) => {
    const actions = getFlaggedActions(table, flags, state);
    const [x, y] = [columns, rows].map((factor) => getCoordinate(factor, state));
    return actions.flatMap((action) => {
      const [down, right] = table.grid?.moves?.[action] ?? [0, 0];
      const length = Math.hypot(down, right);
      const [dx, dy] = length > 0 ? [right / length, down / length] : [1, 0];
      const toPoint = (/** @type {number} */ along, /** @type {number} */ normal) => [
        x + radius * (along * dx - normal * dy),
        y + radius * (along * dy + normal * dx),
      ];
      if (length === 0)
        return [
          [toPoint(0.3, 0), toPoint(0, 0.3), toPoint(-0.3, 0), toPoint(0, -0.3), toPoint(0.3, 0)],
        ];
      const tipSize = actions.length > 1 ? 0.28 : 0.42;
      return [
        [toPoint(actions.length > 1 ? 0 : -0.9, 0), toPoint(1, 0)],
        [toPoint(1 - 1.3 * tipSize, tipSize), toPoint(1, 0), toPoint(1 - 1.3 * tipSize, -tipSize)],
      ];
    });
  };
  return [...Map.groupBy(states, getColour)].map(([color, group]) =>
    createStrokeTrace(group.flatMap(getStrokes), { color, width: 1.3 }),
  );
}

/** @param {Path} path @param {Table} table @param {string} color @returns {Attributes[]} */
function createPathTraces(path, table, color) {
  const [columns, rows] = getMapAxes(table);
  const x = unpackArray(path.columns).map((column) => column + columns.first);
  const y = unpackArray(path.rows).map((row) => row + rows.first);
  const isLong = x.length > 60 && !path.finished;
  const outcome = path.finished
    ? formatCount(path.states - 1, 'step')
    : `unfinished after ${formatCount(path.states - 1, 'step')}`;
  const line = { color, width: isLong ? 1 : 2.2 };
  const end = { symbol: path.finished ? 'circle-open' : 'x', size: path.finished ? 17 : 11, color };
  const mode = x.length > 60 ? 'lines' : 'lines+markers';
  const hover = { hoverinfo: 'text', text: outcome };
  return [
    { x, y, mode, line, marker: { size: 5 }, opacity: 0.85, ...hover },
    { x: x.slice(-1), y: y.slice(-1), mode: 'markers', marker: end, ...hover },
  ];
}

/** @param {Path[]} paths */
function describePaths(paths) {
  const stepCounts = paths.filter((path) => path.finished).map((path) => path.states - 1);
  const [min, max] = getExtent(stepCounts);
  const unfinishedCount = paths.length - stepCounts.length;
  if (unfinishedCount === paths.length) return 'unfinished';
  const steps = min === max ? formatCount(max, 'step') : `${min} to ${formatCount(max, 'step')}`;
  return unfinishedCount > 0 ? `${steps}, ${unfinishedCount} unfinished` : steps;
}

/** @type {Draw} */
function drawPaths(plot, choose) {
  const hasData = (/** @type {Snapshot} */ snapshot) => Boolean(snapshot.paths);
  const views = chooseViews(plot, choose, {
    axes: getMapAxes,
    hasData,
    dataName: 'paths',
    unsliced: true,
  });
  const results = deduplicate(views.map((view) => view.result));
  const panels = views.map((view) => {
    const paths = view.snapshot.paths ?? [];
    const title = [getViewTitle(view, views), describePaths(paths)].filter(Boolean).join(': ');
    const panel = createMapPanel(view, title, []);
    const colour = (/** @type {number} */ i) =>
      (paths.length > 1 ? getLineStyle(i) : getResultStyle(view.result, results)).color;
    panel.traces.push(...paths.flatMap((path, i) => createPathTraces(path, view.table, colour(i))));
    return panel;
  });
  const hasUnfinished = views.some((view) => view.snapshot.paths?.some((path) => !path.finished));
  const notes = [...getViewNotes(views), 'Sampled episodes, without exploration.'];
  if (hasUnfinished)
    notes.push('A cross marks one that did not finish, of which the start is drawn.');
  return { title: 'Paths of the policy', notes, panels, aspect: getMapAspect(views[0].table) };
}
