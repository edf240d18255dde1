// Plots a point or a bar for each result.
'use strict';

/** @param {any} value A swept value. */
function formatSweepValue(value) {
  return truncateText(typeof value === 'string' ? value : JSON.stringify(value), 40);
}

/** @param {{margin: number}[]} statistics @returns {Attributes} */
function createErrorBars(statistics, color = TEXT_COLOUR) {
  return {
    visible: statistics.some(({ margin }) => margin > 0),
    array: statistics.map(({ margin }) => (margin > 0 ? margin : 0)),
    thickness: 1.2,
    width: statistics.length > 40 ? 0 : 3,
    color,
  };
}

/** @param {Result} result @param {string} name */
function formatHover(result, name) {
  const cells = getColumns(name).map(({ heading, cell }) => `${heading}: ${cell(result)}`);
  return [result.label, ...cells].map(escapeText).join('<br>');
}

/** @param {Result[]} results @param {string[]} names */
function getIntervalNote(results, names) {
  const hasInterval = results.some((result) =>
    names.some((name) => getStatistic(result, name).margin > 0),
  );
  return hasInterval ? ['Means over runs, with 95% intervals.'] : [];
}

/** Maps swept values to an axis: a numeric one if all are numbers, and else a categorical one.
 * @param {any[]} values @returns {{axis: Axis, getPosition: (value: any) => number}} */
function createSweepAxis(values) {
  if (values.every((value) => typeof value === 'number')) {
    const ticks = deduplicate(values).sort((a, b) => a - b);
    const [low, high] = getExtent(ticks);
    const isSkewed = ticks[Math.floor((ticks.length - 1) / 2)] - low < (high - low) / 4;
    const log = low > 0 && high >= 8 * low && isSkewed;
    const scaled = ticks.map((tick) => (log ? Math.log(tick) : tick));
    const isSeparated = scaled.every(
      (position, i) =>
        i === 0 || position - scaled[i - 1] > (scaled[scaled.length - 1] - scaled[0]) / 16,
    );
    return { axis: { log, ticks: isSeparated ? ticks : undefined }, getPosition: (value) => value };
  }
  const keys = deduplicate(values.map((value) => JSON.stringify(value)));
  const positions = new Map(keys.map((key, i) => [key, i]));
  const axis = {
    names: keys.map((key) => formatSweepValue(JSON.parse(key))),
    ticks: [...positions.values()],
    range: [-0.4, keys.length - 0.6],
  };
  return { axis, getPosition: (value) => positions.get(JSON.stringify(value)) ?? NaN };
}

/** @type {Draw} */
function drawSweep(plot, choose) {
  const results = getResults(plot, study.results);
  const { names, notes } = filterStatistics(results, toArray(plot.y ?? getMainStatistic()));
  const getParameter = (/** @type {Result} */ { sweep }) =>
    plot.x ? (Object.hasOwn(sweep, plot.x) ? plot.x : undefined) : Object.keys(sweep).at(-1);
  const swept = results.filter(getParameter);
  if (swept.length === 0)
    throw new MissingDataError('None of these results is a point of that sweep.');
  const getValue = (/** @type {Result} */ result) => result.sweep[getParameter(result)];
  const { axis, getPosition } = createSweepAxis(swept.map(getValue));
  const ends = getExtent(swept.map((result) => getPosition(getValue(result))));
  const manyAgents = deduplicate(results.map((result) => result.agent)).length > 1;
  let lines = [
    ...Map.groupBy(results, (result) => {
      const others = Object.entries(result.sweep).filter(([name]) => name !== getParameter(result));
      const point = others.map(([name, value]) => `${name}=${formatSweepValue(value)}`).join(', ');
      return point && manyAgents ? `${result.agent} (${point})` : point || result.agent;
    }),
  ];
  const pageSize = 20;
  if (lines.length > pageSize) {
    const starts = lines.flatMap((_, i) => (i % pageSize === 0 ? [i] : []));
    const options = starts.map((i) => `${i + 1} to ${Math.min(i + pageSize, lines.length)}`);
    const first = starts[choose('lines', options)];
    lines = lines.slice(first, first + pageSize);
  }
  const parameters = deduplicate(swept.map(getParameter)).map(formatName).join(', ');
  const panels = names.map((name) => ({
    traces: lines.map(([label, members], i) => {
      const line = getLineStyle(i);
      if (!getParameter(members[0])) {
        const { mean } = getStatistic(members[0], name);
        const text = formatHover(members[0], name);
        return {
          x: ends,
          y: [mean, mean],
          name: label,
          mode: 'lines',
          line,
          hoverinfo: 'text',
          text,
        };
      }
      const points = members.toSorted(
        (a, b) => getPosition(getValue(a)) - getPosition(getValue(b)),
      );
      const statistics = points.map((result) => getStatistic(result, name));
      return {
        x: points.map((result) => getPosition(getValue(result))),
        y: statistics.map(({ mean }) => mean),
        error_y: createErrorBars(statistics, points.length > 40 ? `${line.color}55` : line.color),
        text: points.map((result) => formatHover(result, name)),
        name: label,
        mode: points.length > 40 ? 'lines' : 'lines+markers',
        line,
        hoverinfo: 'text',
      };
    }),
    x: { ...axis, title: capitalise(parameters) },
    y: { title: formatTitle(name) },
    levels: getReferences(results, name),
  }));
  const title = capitalise(`${names.map(formatName).join(' and ')} by ${parameters}`);
  return {
    title,
    notes: [...getIntervalNote(results, names), ...notes],
    panels,
    independentScales: true,
  };
}

/** @type {Draw} */
function drawBars(plot) {
  const all = getResults(plot, study.results);
  const results = all.slice(0, 60);
  const { names, notes } = filterStatistics(results, toArray(plot.y ?? getMainStatistic()));
  if (all.length > results.length)
    notes.push(`The first ${results.length} of ${formatNumber(all.length)} results.`);
  const rows = results.map((_, i) => i);
  const panels = names.map((name) => {
    const statistics = results.map((result) => getStatistic(result, name));
    const bars = {
      type: 'bar',
      orientation: 'h',
      y: rows,
      x: statistics.map(({ mean }) => mean),
      width: 0.65,
      marker: {
        color: results.map((result) => getResultStyle(result, results).color),
        opacity: 0.8,
      },
      error_x: createErrorBars(statistics),
      ...{ hovertext: results.map((result) => formatHover(result, name)), hoverinfo: 'text' },
    };
    const references = results.map((result) => getReference(result, name));
    const marks = {
      x: references.map((reference) => reference?.value),
      y: rows,
      mode: 'markers',
      hoverinfo: 'text',
      text: references.map(
        (reference) => reference && `${reference.name} ${formatNumber(reference.value, 7)}`,
      ),
      marker: { symbol: 'diamond-open', size: 11, color: TEXT_COLOUR },
    };
    const kinds = deduplicate(references.flatMap((reference) => reference?.name ?? []));
    if (kinds.length > 0) notes.push(`A diamond is the ${kinds.join(' or the ')}.`);
    return {
      traces: [bars, marks],
      x: { title: formatTitle(name) },
      y: {
        ticks: rows,
        names: results.map((result) => result.label),
        range: [rows.length - 0.4, -0.6],
        hidesGrid: true,
        wraps: true,
      },
    };
  });
  const title = capitalise(names.map(formatName).join(' and '));
  const height = 16 + 33 * rows.length;
  return { title, notes: [...getIntervalNote(results, names), ...notes], panels, height };
}
