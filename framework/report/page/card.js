// A card holds a plot, its selectors and its export buttons, and renders near the viewport. A page
// may have only about 16 WebGL contexts, so a surface releases its context when it scrolls away.
'use strict';

/** @type {Record<string, Draw>} */
const DRAW_FUNCTIONS = {
  curve: drawCurve,
  sweep: drawSweep,
  bars: drawBars,
  table: drawTable,
  heat_map: drawHeatMap,
  surface: drawSurface,
  lines: drawLines,
  policy: drawPolicy,
  threshold: drawThreshold,
  paths: drawPaths,
  actions: drawActions,
  states: drawStates,
};

/** Surfaces beyond this limit wait for a free context, even if they are visible. */
const MAX_CONTEXT_COUNT = 12;

/** Returns undefined until the page's last script has loaded. @returns {any} */
function getPlotly() {
  return Reflect.get(window, 'Plotly');
}

/** Overrides a panel's axis titles, ranges and scales with those of the manifest.
 * @param {Plot} plot @param {Panel} panel */
function applyAxisKeys(plot, panel) {
  for (const name of /** @type {const} */ (['x', 'y'])) {
    const axis = panel[name];
    panel[name] = {
      ...axis,
      title: plot[`${name}_label`] ?? axis.title,
      log: plot[`log_${name}`] ?? axis.log,
      range: plot[`${name}_range`] ?? (plot[`log_${name}`] && !axis.log ? undefined : axis.range),
    };
  }
}

class Card {
  /** @param {Plot} plot @param {number} number The 1-based position on the page. */
  constructor(plot, number) {
    this.plot = plot;
    this.number = number;
    /** The selected option, by selector name. @type {Map<string, string>} */
    this.selected = new Map();
    this.nearViewport = false;
    this.drawnWidth = 0;
    /** Serialises Plotly's asynchronous operations, which must not overlap on one plot. */
    this.pending = Promise.resolve();
    this.container = createElement('div', { className: 'plot' });
    this.element = createElement('figure', { id: `figure-${number}` });
    this.drawing = this.buildDrawing();
  }

  buildDrawing() {
    /** @type {Node[]} */
    const selectors = [];
    /** @type {Drawing} */
    let drawing;
    try {
      drawing = DRAW_FUNCTIONS[this.plot.type](this.plot, (name, options, initial = 0) => {
        const selected = options.findIndex((option) => option === this.selected.get(name));
        const index = selected < 0 ? initial : selected;
        if (options.length > 1) selectors.push(this.createSelector(name, options, index));
        return index;
      });
    } catch (error) {
      const isExpected = error instanceof MissingDataError;
      if (!isExpected) console.error(error);
      const reason = isExpected ? error.message : `The stored results cannot be drawn: ${error}`;
      const table = createElement('p', { className: 'absent' }, reason);
      drawing = { title: formatTitle(this.plot.type), notes: [], table };
    }
    for (const panel of drawing.panels ?? []) applyAxisKeys(this.plot, panel);
    const title = this.plot.title ?? drawing.title;
    const heading = createElement('h2', {}, createElement('span', {}, `${this.number}`), title);
    const buttons = (drawing.panels ? ['svg', 'png'] : []).map((format) => {
      const name = format.toUpperCase();
      const onclick = () => this.downloadImage(format);
      return createElement('button', { onclick, title: `Save as ${name}` }, name);
    });
    const caption = [this.plot.caption ?? '', ...deduplicate(drawing.notes)].join(' ').trim();
    this.element.replaceChildren(
      createElement('div', { className: 'heading' }, heading, ...buttons),
      createElement('div', { className: 'selectors' }, ...selectors),
      drawing.table ?? this.container,
      createElement('figcaption', {}, caption),
    );
    this.drawnWidth = 0;
    return drawing;
  }

  /** @param {string} name @param {string[]} options @param {number} index */
  createSelector(name, options, index) {
    const select = /** @type {HTMLSelectElement} */ (createElement('select', { name }));
    for (const option of options) select.add(new Option(option));
    select.selectedIndex = index;
    select.onchange = () => {
      this.selected.set(name, options[select.selectedIndex]);
      this.drawing = this.buildDrawing();
      [...this.element.querySelectorAll('select')].find((other) => other.name === name)?.focus();
      this.refresh();
    };
    return createElement('label', {}, name, select);
  }

  /** Each 3D panel uses one WebGL context. */
  get contextCount() {
    return this.drawing.panels?.filter((panel) => panel.z).length ?? 0;
  }

  /** Renders a stale plot that is near the viewport, and otherwise only reserves its height. */
  refresh() {
    const width = this.element.clientWidth;
    if (!this.drawing.panels || width === 0 || width === this.drawnWidth) return;
    const { data, layout } = layOutDrawing(this.drawing, width);
    this.container.style.height = `${layout.height}px`;
    const others = cards.filter((card) => card !== this && card.drawnWidth > 0);
    const contextCount = others.reduce((sum, card) => sum + card.contextCount, this.contextCount);
    if (
      !this.nearViewport ||
      !getPlotly() ||
      (this.contextCount > 0 && contextCount > MAX_CONTEXT_COUNT)
    )
      return;
    this.drawnWidth = width;
    this.enqueue(() => {
      this.purgePlot();
      const config = { displayModeBar: false, showTips: false, scrollZoom: false };
      return getPlotly().newPlot(this.container, data, layout, config);
    });
  }

  /** @param {boolean} nearViewport */
  setNearViewport(nearViewport) {
    this.nearViewport = nearViewport;
    if (nearViewport) return this.refresh();
    if (this.contextCount === 0 || this.drawnWidth === 0) return;
    this.drawnWidth = 0;
    this.enqueue(() => this.purgePlot()).then(refreshCards);
  }

  purgePlot() {
    const canvases = [...this.container.querySelectorAll('.gl-container canvas')];
    getPlotly().purge(this.container);
    for (const canvas of /** @type {HTMLCanvasElement[]} */ (canvases)) releaseWebGl(canvas);
  }

  /** @param {() => any} task */
  enqueue(task) {
    this.pending = this.pending.then(task).catch(console.error);
    return this.pending;
  }

  /** Returns the plot, with its current zoom and rotation, as a data URL. @param {string} format */
  async exportImage(format) {
    // If this surface is waiting for a context, the other cards release theirs.
    const isWaiting = this.nearViewport && this.drawnWidth === 0;
    for (const card of isWaiting ? cards : [])
      if (card !== this && card.contextCount > 0) card.setNearViewport(false);
    this.setNearViewport(true);
    await this.pending;
    const size = { width: this.drawnWidth, height: this.container.clientHeight };
    return getPlotly().toImage(this.container, {
      format,
      ...size,
      scale: format === 'png' ? 3 : 1,
    });
  }

  /** @param {string} format */
  async downloadImage(format) {
    const href = await this.exportImage(format);
    createElement('a', { href, download: `figure-${this.number}.${format}` }).click();
  }
}

/** Returns whether the canvas had a context or could create one.
 * @param {HTMLCanvasElement} canvas */
function releaseWebGl(canvas) {
  const context = canvas.getContext('webgl');
  context?.getExtension('WEBGL_lose_context')?.loseContext();
  return context !== null;
}
