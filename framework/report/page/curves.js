// Plots curves by episode or step.
'use strict';

/** @typedef {{x: number[], y: number[], margin?: number[]}} Series */

/** More points than a plot has pixels would only blur it. */
const MAX_POINT_COUNT = 1000;

/** Each point is the mean over the steps or episodes since the previous point.
 * @param {Series} series */
function accumulate({ x, y }) {
  let sum = 0;
  return y.map((value, i) => (sum += value * (x[i] - (x[i - 1] ?? 0))));
}

/** @param {Result} result @param {string} name @returns {Series | undefined} */
function getSeries(result, name) {
  const isCount = name === result.budget?.unit;
  const curve = isCount ? Object.values(result.curves ?? {})[0] : getOwn(result.curves, name);
  if (!curve) return undefined;
  const x = unpackArray(curve.x);
  if (isCount) return { x, y: x };
  return { x, y: unpackArray(curve.mean), margin: unpackArray(curve.margin) };
}

/** Returns a centred moving average. The window narrows near the start, so that it stays centred
 * where curves are steepest.
 * @param {number[]} x @param {number[]} y @param {number} window */
function smoothSeries(x, y, window) {
  const radius = Math.floor(window / 2 / ((x[x.length - 1] - x[0]) / (x.length - 1)));
  if (!(radius > 0)) return y;
  const sums = [0];
  const counts = [0];
  y.forEach((value, i) => {
    sums.push(sums[i] + (Number.isFinite(value) ? value : 0));
    counts.push(counts[i] + (Number.isFinite(value) ? 1 : 0));
  });
  return y.map((value, i) => {
    const half = Math.min(radius, i);
    const [begin, end] = [i - half, Math.min(i + half + 1, y.length)];
    return Number.isFinite(value)
      ? (sums[end] - sums[begin]) / (counts[end] - counts[begin])
      : value;
  });
}

/** Returns the y range, excluding an initial transient that would compress the rest.
 * @param {number[][]} curves @returns {{range: number[], clipped: boolean}} */
function computeRange(curves, /** @type {number[]} */ levels = []) {
  const all = getExtent([...curves.flat(), ...levels]);
  const tail = getExtent([...curves.flatMap((y) => y.slice(Math.floor(y.length / 25))), ...levels]);
  const span = tail[1] - tail[0];
  if (!(span > 0 && all[1] - all[0] > 6 * span)) return { range: all, clipped: false };
  return {
    range: [Math.max(all[0], tail[0] - span / 2), Math.min(all[1], tail[1] + span / 2)],
    clipped: true,
  };
}

/** Returns the smallest window at which noise no longer obscures the curves.
 * @param {Series[]} all @param {number[]} windows */
function findMinWindow(all, windows) {
  const isSmoothEnough = (/** @type {number} */ window) => {
    const curves = all.map(({ x, y }) => smoothSeries(x, y, window));
    const [low, high] = computeRange(curves).range;
    return curves.every((y) => {
      const tail = y.slice(Math.floor(y.length / 2)).filter(Number.isFinite);
      const changes = tail.map((value, i) => Math.abs(value - (tail[i - 1] ?? value)));
      return !(changes.reduce((a, b) => a + b, 0) > 10 * (high - low));
    });
  };
  return windows.find(isSmoothEnough) ?? windows[windows.length - 1];
}

/** Offers smoothing windows of up to a tenth of the run.
 * @param {Plot} plot @param {Series[]} all @param {Choose} choose */
function chooseWindow(plot, all, choose) {
  const { x } = all.reduce((a, b) => (b.x.length > a.x.length ? b : a));
  const length = Math.min(x[x.length - 1], plot.x ? Infinity : (plot.x_range?.[1] ?? Infinity));
  const windows = [1];
  for (let power = 1; power <= length; power *= 10) {
    const isUseful = (/** @type {number} */ window) =>
      window >= 4 * (x[1] - x[0]) && window <= length / 10;
    windows.push(...[power, 2 * power, 5 * power].filter(isUseful));
  }
  const candidates = windows.filter((window) => window === 1 || window <= length / 25);
  const initial = plot.smooth ?? (plot.transform ? 1 : findMinWindow(all, candidates));
  const options = deduplicate([...windows, initial]).sort((a, b) => a - b);
  const isSmooth = plot.transform || x.length < 50 || all.every(({ x, y }) => y === x);
  if (isSmooth && !plot.smooth) return 1;
  const labels = options.map((window) => (window === 1 ? 'none' : formatNumber(window)));
  return options[choose('smoothing', labels, options.indexOf(initial))];
}

/** Averages adjacent points until at most MAX_POINT_COUNT are in the x range.
 * @param {Series} series @param {Plot} plot @returns {Series} */
function downsampleSeries(series, plot) {
  const [from, to] = plot.x_range ?? [-Infinity, Infinity];
  const size = Math.ceil(series.x.filter((x) => x >= from && x <= to).length / MAX_POINT_COUNT);
  if (size <= 1) return series;
  const starts = [0];
  // On a logarithmic axis the early points are far apart, so all of them are kept.
  const getGroupSize = (/** @type {number} */ index) =>
    plot.log_x ? Math.ceil((index + 1) / 200) : size;
  for (let index = 0; index < series.x.length;) starts.push((index += getGroupSize(index)));
  const averageGroups = (/** @type {number[]} */ values) =>
    starts.slice(1).map((end, i) => {
      const group = values.slice(starts[i], end);
      return group.reduce((a, b) => a + b) / group.length;
    });
  return {
    x: averageGroups(series.x),
    y: averageGroups(series.y),
    margin: series.margin && averageGroups(series.margin),
  };
}

/** @param {Series} series @param {Result} result @param {Plot} plot @param {number} window
 * @returns {Series} */
function transformSeries(series, result, plot, window) {
  let { x, y, margin } = series;
  if (plot.transform) {
    y = accumulate(series).map((sum, i) => (plot.transform === 'cumulative' ? sum : sum / x[i]));
    // The variance of a sum depends on correlations within a run, which are not stored.
    margin = undefined;
  }
  y = smoothSeries(x, y, window);
  margin &&= smoothSeries(x, margin, window);
  if (plot.x && plot.x !== result.budget?.unit) {
    const xSeries = getSeries(result, plot.x);
    if (!xSeries) throw new MissingDataError(`${result.label} has no curve ${plot.x}.`);
    const sums = accumulate(xSeries);
    let index = 0;
    x = x.map((time) => {
      while (index < xSeries.x.length - 1 && xSeries.x[index] < time) index++;
      return sums[index] - (xSeries.x[index] - time) * xSeries.y[index];
    });
  }
  return downsampleSeries({ x, y, margin }, plot);
}

/** @param {Series} series @param {string} name @param {Attributes} line @returns {Attributes[]} */
function createCurveTraces({ x, y, margin }, name, line) {
  const mode = x.length <= 25 ? 'lines+markers' : 'lines';
  const traces = [
    { x, y, name, mode, line, marker: { size: 5 }, hovertemplate: '%{x:,.6~r}: %{y:.5~g}' },
  ];
  const indices = x.flatMap((_, i) => (Number.isFinite(y[i] + (margin?.[i] ?? NaN)) ? [i] : []));
  if (!margin || indices.length < 2) return traces;
  const reversed = indices.toReversed();
  const band = {
    x: [...indices, ...reversed].map((i) => x[i]),
    y: [...indices.map((i) => y[i] + margin[i]), ...reversed.map((i) => y[i] - margin[i])],
    mode: 'none',
    fill: 'toself',
    fillcolor: `${line.color}2b`,
    hoverinfo: 'skip',
    legendgroup: name,
  };
  return [band, ...traces];
}

/** @param {Result[]} results @param {string[]} patterns */
function matchCurveNames(results, patterns) {
  const all = deduplicate(results.flatMap((result) => Object.keys(result.curves ?? {})));
  return patterns.flatMap((pattern) =>
    pattern.endsWith('*') ? all.filter((name) => name.startsWith(pattern.slice(0, -1))) : [pattern],
  );
}

/** @param {Plot} plot @param {string[]} names @param {string} unit */
function getCurveTitles(plot, names, unit) {
  const gauges = names.every((name) => name.startsWith('run_0.'));
  const stems = deduplicate(
    names.map((name) => formatName(name.replace('run_0.', '')).replace(/ \d+$/, '')),
  );
  const quantity = stems.length <= 3 ? stems.join(', ') : 'value';
  const y = plot.transform ? `${formatName(plot.transform)} ${quantity}` : quantity;
  const x = plot.x && plot.x !== unit ? `cumulative ${formatName(plot.x)}` : unit;
  return {
    x: capitalise(x),
    y: capitalise(y),
    title: capitalise(`${y} by ${x}${gauges ? ', in run 0' : ''}`),
  };
}

/** @type {Draw} */
function drawCurve(plot, choose) {
  const names = matchCurveNames(getResults(plot), toArray(plot.y));
  const results = getResults(plot).filter((result) =>
    names.some((name) => getSeries(result, name)),
  );
  if (results.length === 0)
    throw new MissingDataError(`No result has the curve ${toArray(plot.y).join(' or ')}.`);
  const unit = results[0].budget?.unit ?? '';
  const byName = names.length > 1;
  // All agents share the environment stream of a run, so its gauges are often identical.
  const duplicates = Map.groupBy(results, (r) =>
    byName ? names.map((name) => getOwn(r.curves, name)?.mean).join() : r.label,
  );
  let shown = [...duplicates.values()].map(([first]) => first);
  const labels = shown.map((result) => result.label);
  if (byName && shown.length > 6) shown = [shown[choose('result', labels)]];
  const lines = shown.flatMap((result) =>
    names.flatMap((name) =>
      toArray(getSeries(result, name)).map((series) => ({ result, name, series })),
    ),
  );
  const allSeries = lines.map((line) => line.series);
  const window = chooseWindow(plot, allSeries, choose);
  const drawn = lines.map((line) => ({
    ...line,
    series: transformSeries(line.series, line.result, plot, window),
  }));
  const titles = getCurveTitles(plot, names, unit);
  const getLevels = (/** @type {Result[]} */ subset) =>
    plot.transform === 'cumulative' ? [] : names.flatMap((name) => getReferences(subset, name));
  const levels = getLevels(shown).map((level) => level.value);
  const curves = drawn.map((line) => line.series.y);
  const { range, clipped } = computeRange(curves, levels);
  const isClipped = clipped && !plot.y_range && !plot.log_y && !plot.x_range && !plot.log_x;
  const padding = 0.08 * (range[1] - range[0]);
  // A band may reach 0, which would make the automatic range of a logarithmic axis unbounded.
  const [min, max] = getExtent([...curves.flat(), ...levels].filter((y) => y > 0));
  const logPadding = (max / min) ** 0.08;
  const logRange = min < max ? [min / logPadding, max * logPadding] : undefined;
  const linearRange = isClipped ? [range[0] - padding, range[1] + padding] : undefined;
  const yRange = plot.log_y ? logRange : linearRange;
  // Smoothing narrows a curve's range but not its band, which may then dominate the plot.
  const exceedsRange = (/** @type {Series} */ { margin = [] }) =>
    2 * margin[margin.length >> 1] > range[1] - range[0];
  const bandsTooWide = window > 1 && drawn.some((line) => exceedsRange(line.series));
  const banded = drawn.length <= 12 && !bandsTooWide;
  const panels = (byName ? shown.map((result) => [result]) : [shown]).map((subset) => {
    const traces = drawn
      .filter((line) => subset.includes(line.result))
      .flatMap(({ result, name, series }) =>
        createCurveTraces(
          banded ? series : { ...series, margin: undefined },
          byName ? formatName(name.replace('run_0.', '')) : result.label,
          byName ? getLineStyle(names.indexOf(name)) : getResultStyle(result, shown),
        ),
      );
    return {
      title: byName && duplicates.size > 1 ? subset[0].label : undefined,
      traces: [...traces.filter((trace) => trace.fill), ...traces.filter((trace) => !trace.fill)],
      x: { title: titles.x },
      y: { title: titles.y, range: yRange, log: plot.log_y },
      levels: getLevels(subset),
    };
  });
  const hasBands = panels.some((panel) => panel.traces[0]?.fill);
  const runs = deduplicate(shown.map((result) => result.runs));
  const averaged =
    window > 1 ||
    drawn.some(
      ({ result, name, series }, i) =>
        getOwn(result.curves, name)?.averaged || series.x.length < lines[i].series.x.length,
    );
  const runText =
    runs.length === 1 && !shown[0].grading_note ? formatCount(runs[0] ?? 0, 'run') : 'runs';
  const notes = [
    !names[0].startsWith('run_0.') &&
      runText !== '1 run' &&
      `Means over ${runText}${hasBands ? ', with 95% bands' : ''}.`,
    window > 1 && `Smoothed over ${formatCount(window, unit)}.`,
    hasBands &&
      averaged &&
      'Where points are averaged so are their intervals, which errs on the wide side.',
    bandsTooWide && 'The bands of single points would fill the plot, and show without smoothing.',
    isClipped && 'The first points are off the scale; double-click to see them.',
    !plot.results &&
      study.featured.length < study.results.length &&
      `${study.featured.length} of ${formatNumber(study.results.length)} results: each agent’s best setting.`,
    names.includes('greedy_value') &&
      shown.some((result) =>
        getSeries(result, 'greedy_unending')?.y.some((fraction) => fraction > 0),
      ) &&
      'Each point leaves out the runs whose greedy policy may then never end.',
    ...getRunNotes(shown, names),
  ];
  return { title: titles.title, notes: notes.flatMap((note) => note || []), panels };
}

/** A result has the same colour in every plot, if the palette is large enough.
 * @param {Result} result @param {Result[]} shown */
function getResultStyle(result, shown) {
  const results = study.results.length <= PALETTE.length ? study.results : shown;
  return getLineStyle(results.indexOf(result));
}
