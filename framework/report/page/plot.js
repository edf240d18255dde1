// Lays out a drawing's panels as one Plotly figure, so that they are exported together.
'use strict';

/**
 * @typedef {Record<string, any>} Attributes Plotly attributes, with all text already escaped.
 * @typedef {{title?: string, names?: string[], ticks?: number[], range?: number[], log?: boolean,
 *   hidden?: boolean, hidesGrid?: boolean, wraps?: boolean}} Axis
 *   `names` label the `ticks`, on two lines if it `wraps`; `hidesGrid` has no grid lines.
 * @typedef {{title?: string, traces: Attributes[], x: Axis, y: Axis, z?: Axis, levels?: Reference[],
 *   getSizedTraces?: (width: number) => Attributes[]}} Panel
 *   `levels` are dashed lines, and `getSizedTraces` returns traces that depend on the pixel width.
 * @typedef {{title: string, scale: any[], range: number[], hidden?: boolean,
 *   integral?: boolean}} Colours
 * @typedef {{title: string, notes: string[], panels?: Panel[], table?: Node, colours?: Colours,
 *   aspect?: number, height?: number, independentScales?: boolean}} Drawing
 *   `aspect` fixes a panel's height-to-width ratio; otherwise `height` may be given in pixels.
 * @typedef {(name: string, options: string[], initial?: number) => number} Choose
 *   Shows a selector, and returns the index of its current option.
 * @typedef {(figure: Plot, choose: Choose) => Drawing} Draw
 */

const TEXT_COLOUR = '#1f2933';
const FONT = { family: 'Helvetica, Arial, sans-serif', size: 13, color: TEXT_COLOUR };
/** The Okabe-Ito palette, which is safe for colour-blind readers, and further colours. */
const PALETTE =
  '#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #6a3d9a #7f7f7f #8c510a #9aa800'.split(' ');
const DASHES = ['solid', 'dot', 'dashdot', 'longdash'];

/** @param {number} index */
function getLineStyle(index) {
  const dash = DASHES[Math.floor(index / PALETTE.length) % DASHES.length];
  return { color: PALETTE[index % PALETTE.length], dash, width: 1.8 };
}

const textContext = /** @type {CanvasRenderingContext2D} */ (
  document.createElement('canvas').getContext('2d')
);

/** @param {string} text */
function measureText(text) {
  textContext.font = `${FONT.size}px ${FONT.family}`;
  return textContext.measureText(text).width;
}

/** Truncates the text to a width. @param {string} text @param {number} maxWidth */
function fitText(text, maxWidth) {
  const width = measureText(text);
  if (width <= maxWidth) return text;
  return truncateText(text, Math.max(5, Math.floor((text.length * maxWidth) / width)));
}

/** Breaks text into lines at spaces. @param {string} text @param {number} maxWidth */
function wrapText(text, maxWidth) {
  const lines = [''];
  for (const word of truncateText(text, 120).split(/\s+/)) {
    const extended = `${lines.at(-1)} ${word}`.trim();
    if (measureText(extended) <= maxWidth || !lines.at(-1)) lines[lines.length - 1] = extended;
    else lines.push(word);
  }
  return lines.map((line) => fitText(line, maxWidth));
}

/** @param {Axis} axis @param {number} labelWidth The width for each tick label, in pixels.
 * @param {number} maxTickCount @returns {Attributes} */
function layOutAxis(axis, labelWidth, maxTickCount) {
  /** @type {Attributes} */
  const layout = {
    title: {
      text: escapeText(truncateText(axis.title ?? '', 60)),
      standoff: 8,
      font: { size: 14 },
    },
    type: axis.log ? 'log' : 'linear',
    visible: !axis.hidden,
    ...{ showgrid: !axis.hidesGrid, gridcolor: '#e8ebee', zeroline: false },
    ...{ showline: true, linecolor: '#7b8794', ticks: 'outside', ticklen: 4, tickcolor: '#7b8794' },
    exponentformat: 'power',
    minexponent: 6,
    separatethousands: true,
    nticks: Math.min(maxTickCount, 9),
  };
  if (axis.range) layout.range = axis.log ? axis.range.map(Math.log10) : [...axis.range];
  const formatTick = (/** @type {string} */ name) => {
    const [first, ...rest] = axis.wraps ? wrapText(name, labelWidth) : [fitText(name, labelWidth)];
    return [first, ...(rest.length > 0 ? [fitText(rest.join(' '), labelWidth)] : [])]
      .map(escapeText)
      .join('<br>');
  };
  const { ticks } = axis;
  if (ticks) {
    const step = Math.ceil(ticks.length / maxTickCount);
    const subsample = (/** @type {any[]} */ all) => all.filter((_, i) => i % step === 0);
    const names = subsample(axis.names ?? ticks.map((tick) => formatNumber(tick)));
    if (axis.names || step === 1)
      Object.assign(layout, {
        tickvals: subsample(ticks),
        ticktext: names.map(formatTick),
        tickangle: 0,
      });
  }
  return layout;
}

/** Lays out the reference lines. Labels are offset horizontally so that they do not overlap.
 * @param {Panel} panel @param {string} id The suffix of its axes' names. @param {number} width */
function layOutLevels({ levels = [], y: { log } }, id, width) {
  const refs = { xref: `x${id} domain`, yref: `y${id}` };
  const drawable = levels.filter(({ value }) => !log || value > 0);
  const named = drawable.map(({ value, name }) => `${name} ${formatNumber(value)}`);
  const labels =
    measureText(named.join('   ')) < width
      ? named
      : drawable.map(({ value }) => formatNumber(value));
  return {
    shapes: drawable.map(({ value }) => ({
      ...{ type: 'line', ...refs, x0: 0, x1: 1, y0: value, y1: value },
      line: { color: TEXT_COLOUR, width: 1, dash: '5px,4px' },
    })),
    annotations: drawable.map(({ value }, i) => ({
      ...refs,
      x: 0.01 + measureText(labels.slice(0, i).join('   ')) / width,
      y: log ? Math.log10(value) : value,
      text: labels[i],
      showarrow: false,
      font: { size: 12 },
      xanchor: 'left',
      yanchor: 'bottom',
      yshift: 1,
      bgcolor: '#ffffffcc',
    })),
  };
}

/** Returns ticks for a logarithmic axis, because Plotly labels minor ticks with a single digit.
 * @param {number[]} values @param {number} maxTickCount */
function getLogTicks(values, maxTickCount) {
  const [low, high] = getExtent(values.filter((value) => value > 0));
  /** @type {number[]} */
  const powers = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high) + 1; power++)
    powers.push(10 ** power);
  const choices = [[1, 1.5, 2, 3, 4, 5, 7], [1, 2, 5], [1]].map((digits) =>
    powers
      .flatMap((power) => digits.map((digit) => digit * power))
      .filter((tick) => tick >= low / 1.2 && tick <= high * 1.2),
  );
  return choices.find((ticks) => ticks.length <= Math.min(maxTickCount, 9)) ?? choices[2];
}

/** @param {Panel} panel @param {'x' | 'y'} name @param {number} labelWidth
 * @param {number} maxTickCount */
function layOut2dAxis(panel, name, labelWidth, maxTickCount) {
  const axis = panel[name];
  if (!axis.log || (axis.ticks && axis.ticks.length <= maxTickCount))
    return layOutAxis(axis, labelWidth, maxTickCount);
  const ticks = getLogTicks(
    axis.range ?? panel.traces.flatMap((trace) => trace[name] ?? []),
    maxTickCount,
  );
  return layOutAxis(
    { ...axis, ticks, names: ticks.map((tick) => formatNumber(tick)) },
    labelWidth,
    maxTickCount,
  );
}

/** Gives each name one entry in the legend, and returns the legend's height.
 * @param {Attributes[]} traces Their names are not yet escaped. @param {number} width */
function arrangeLegend(traces, width) {
  const names = deduplicate(traces.flatMap((trace) => trace.name ?? []));
  const shown = names.length > 1 && names.length <= 24;
  const seen = new Set();
  for (const trace of traces) {
    trace.showlegend = shown && trace.name !== undefined && !seen.has(trace.name);
    seen.add(trace.name);
    if (trace.name === undefined) continue;
    trace.legendgroup = trace.name;
    trace.name = escapeText(fitText(trace.name, width - 60));
  }
  if (!shown) return 0;
  const widths = names.map((name) => Math.min(measureText(name), width - 60) + 46);
  const inOneRow = widths.reduce((a, b) => a + b) < width - 10;
  const maxColumnCount = Math.max(1, Math.floor((width - 10) / Math.max(...widths)));
  return 12 + 20 * Math.ceil(names.length / (inOneRow ? names.length : maxColumnCount));
}

/** Returns the dimensions of a drawing's panel grid, in pixels.
 * @param {Drawing} drawing @param {Panel[]} panels @param {number} width */
function measurePanels({ aspect, height }, panels, width) {
  const [{ x, y, z }] = panels;
  const labels = panels.flatMap((panel) => panel.y.names ?? []).slice(0, 200);
  const yExtent = getExtent(
    panels.flatMap(({ traces }) => traces.flatMap((trace) => trace.y ?? [])),
  );
  const largest = Math.max(0, ...yExtent.filter(Number.isFinite).map(Math.abs));
  const tickWidth =
    labels.length > 0
      ? Math.min(Math.max(...labels.map(measureText)), 0.46 * width)
      : Math.max(44, measureText(formatNumber(Math.round(largest))));
  const left = z ? 0 : y.hidden ? 6 : tickWidth + (y.title ? 34 : 14);
  const below = z ? 4 : x.hidden ? 10 : 52;
  const minWidth = z
    ? 325
    : aspect
      ? Math.min(330, left + Math.max(130, 190 / aspect))
      : left + (x.hidesGrid ? 170 : 240);
  const maxColumnCount = Math.max(1, Math.floor(width / minWidth));
  const columns = Math.ceil(panels.length / Math.ceil(panels.length / maxColumnCount));
  let panelWidth = width / columns - left - 14;
  let panelHeight =
    height ?? Math.max(210, Math.min(panelWidth * (z ? 0.85 : 0.62), z ? 520 : 380));
  if (aspect) {
    panelHeight = Math.max(24, Math.min(panelWidth * aspect, panels.length > columns ? 340 : 460));
    panelWidth = Math.min(panelWidth, panelHeight / aspect);
  }
  const titles = panels.map(({ title }) => (title ? wrapText(title, panelWidth + 8) : []));
  const lines = Math.max(...titles.map((title) => title.length));
  const above = 8 + 17 * lines;
  return { columns, panelWidth, panelHeight, left, above, below, tickWidth, titles };
}

/** @param {Panel} panel @param {number} width @returns {Attributes} */
function layOutScene({ x, y, z }, width) {
  // Labels do not scale with the scene, so the camera of a narrow scene is further away.
  const distance = width < 400 ? 1.13 : 1;
  const axis = (/** @type {Axis} */ item) => ({
    ...layOutAxis(item, 80, width < 400 ? 6 : 10),
    nticks: 6,
    title: { text: escapeText(truncateText(item.title ?? '', 30)), font: { size: 14 } },
    showgrid: true,
    gridcolor: '#d5dade',
    showspikes: false,
    tickfont: { size: 11 },
    tickangle: 'auto',
  });
  return {
    ...{ xaxis: axis(x), yaxis: axis(y), zaxis: axis(z ?? {}), aspectmode: 'manual' },
    aspectratio: { x: 1, y: 1, z: 0.65 },
    camera: {
      eye: { x: -1.25 * distance, y: -1.55 * distance, z: 0.85 * distance },
      center: { x: 0, y: 0, z: -0.16 },
    },
  };
}

/** @param {Drawing} drawing @param {number} fullWidth
 * @returns {{data: Attributes[], layout: Attributes}} */
function layOutDrawing(drawing, fullWidth) {
  const { panels = [], colours } = drawing;
  const barTicks = colours?.range.map((end) => measureText(formatNumber(end, 3))) ?? [];
  const barWidth = colours && !colours.hidden ? 52 + Math.max(24, ...barTicks) : 0;
  const size = measurePanels(drawing, panels, fullWidth - barWidth);
  const { columns, panelWidth, panelHeight, left, above, below } = size;
  const used = columns * (left + panelWidth + 14);
  const margin = (fullWidth - barWidth - used) / 2;
  const ids = panels.map((_, i) => (i === 0 ? '' : String(i + 1)));
  const data = panels.flatMap((panel, i) => {
    const axisIds = panel.z
      ? { scene: `scene${ids[i]}` }
      : { xaxis: `x${ids[i]}`, yaxis: `y${ids[i]}` };
    const traces = [...panel.traces, ...(panel.getSizedTraces?.(panelWidth) ?? [])];
    return traces.map((trace) => ({ ...trace, ...axisIds }));
  });
  const legendHeight = arrangeLegend(data, fullWidth);
  const height = legendHeight + Math.ceil(panels.length / columns) * (above + panelHeight + below);
  /** @type {Attributes} */
  const layout = {
    ...{ width: fullWidth, height, font: FONT, shapes: [], annotations: [], hovermode: 'closest' },
    margin: { l: 0, r: 0, t: 0, b: 0, autoexpand: false },
    showlegend: legendHeight > 0,
    legend: {
      orientation: 'h',
      x: 0.5,
      xanchor: 'center',
      y: 1,
      yanchor: 'top',
      traceorder: 'normal',
    },
    hoverlabel: { namelength: -1 },
    // On a touch screen, dragging must scroll the page.
    dragmode: matchMedia('(pointer: coarse)').matches && !panels[0].z ? false : undefined,
  };
  panels.forEach((panel, i) => {
    const id = ids[i];
    const x0 = margin + (i % columns) * (left + panelWidth + 14) + left;
    const top =
      height - legendHeight - Math.floor(i / columns) * (above + panelHeight + below) - above;
    const x = [x0 / fullWidth, (x0 + panelWidth) / fullWidth];
    const y = [(top - panelHeight) / height, top / height];
    layout.annotations.push({
      text: size.titles[i].map(escapeText).join('<br>'),
      visible: size.titles[i].length > 0,
      showarrow: false,
      xref: 'paper',
      yref: 'paper',
      x: (x[0] + x[1]) / 2,
      y: y[1],
      xanchor: 'center',
      yanchor: 'bottom',
    });
    if (panel.z) {
      layout[`scene${id}`] = { ...layOutScene(panel, panelWidth), domain: { x, y } };
      return;
    }
    const labels = panel.x.names ?? panel.x.ticks?.map((tick) => formatNumber(tick)) ?? ['10,000'];
    const widest = Math.min(90, Math.max(12, ...labels.slice(-50).map(measureText)));
    const xAxis = layOut2dAxis(panel, 'x', 90, Math.max(2, Math.floor(panelWidth / (widest + 8))));
    const labelWidth = size.tickWidth + (panel.y.title ? 12 : 1);
    const yAxis = layOut2dAxis(panel, 'y', labelWidth, Math.max(2, Math.floor(panelHeight / 17)));
    const matches = i > 0 && !drawing.independentScales && !panel.y.range ? 'y' : undefined;
    layout[`xaxis${id}`] = { ...xAxis, domain: x, anchor: `y${id}` };
    layout[`yaxis${id}`] = { ...yAxis, domain: y, anchor: `x${id}`, matches };
    const levels = layOutLevels(panel, id, panelWidth);
    layout.shapes.push(...levels.shapes);
    layout.annotations.push(...levels.annotations);
  });
  if (colours) {
    const colorbar = {
      x: (margin + used) / fullWidth,
      xpad: 0,
      y: 1 - (legendHeight + above) / height,
      yanchor: 'top',
      ypad: 0,
      lenmode: 'pixels',
      len: Math.min(panelHeight, 300),
      thickness: 12,
      outlinewidth: 0,
      exponentformat: 'none',
      ...(colours.integral && colours.range[1] - colours.range[0] <= 10 ? { dtick: 1 } : {}),
      title: {
        text: escapeText(truncateText(colours.title, 30)),
        side: 'right',
        font: { size: 14 },
      },
    };
    const [cmin, cmax] = colours.range;
    layout.coloraxis = {
      colorscale: colours.scale,
      cmin,
      cmax,
      showscale: !colours.hidden,
      colorbar,
    };
  }
  return { data, layout };
}
