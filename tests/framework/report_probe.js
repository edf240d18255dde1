// This script is inserted before the scripts of a report. It scrolls through the page, and logs
// its observations as lines of "probe KEY VALUE".
'use strict';

const normalise = (value) => String(value).replaceAll('\n', ' ').replaceAll('\u2060', '');
const logValue = (key, value) => console.log(`probe ${key} ${normalise(value)}`);
const waitBriefly = () => new Promise((resolve) => setTimeout(resolve, 20));

console.error = (...parts) => logValue('error', parts.join(' '));
addEventListener('error', (event) => logValue('error', event.message));
addEventListener('unhandledrejection', (event) => logValue('error', event.reason));
addEventListener('securitypolicyviolation', (event) =>
  logValue('error', `requests ${event.blockedURI}`),
);

const contexts = new Set();
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
  const context = getContext.call(this, kind, ...rest);
  if (context && kind.includes('webgl')) contexts.add(context);
  return context;
};

/** Returns the fraction of an image's pixels that have a saturated colour. */
async function getColouredFraction(url) {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const side = 100;
  const context = new OffscreenCanvas(side, side).getContext('2d');
  context.drawImage(image, 0, 0, side, side);
  const { data } = context.getImageData(0, 0, side, side);
  let coloured = 0;
  for (let i = 0; i < data.length; i += 4) {
    const pixel = data.subarray(i, i + 3);
    if (Math.max(...pixel) - Math.min(...pixel) > 40) coloured++;
  }
  return coloured / side ** 2;
}

async function inspectCard(card) {
  const getKey = (name) => `${card.number}.${name}`;
  card.element.scrollIntoView();
  logValue(getKey('type'), card.plot.type);
  if (!card.drawing.panels) return logValue(getKey('text'), card.element.innerText);
  while (card.drawnWidth === 0) await waitBriefly();
  await card.pending;
  logValue(getKey('text'), card.element.textContent);
  const marks = card.container.querySelectorAll(
    '.js-line, .point, .hm image, .gl-container canvas',
  );
  if (marks.length === 0) logValue('error', `plot ${card.number} is empty`);
  logValue(
    getKey('levels'),
    (card.container.layout.shapes ?? []).map((shape) => shape.y0),
  );
  for (const trace of card.container.data.filter(({ name, y }) => name && y))
    logValue(getKey('last'), `${trace.x.at(-1)} ${trace.y.at(-1)}`);
  if (card.plot.caption === 'select') {
    const select = card.element.querySelector('select');
    select.selectedIndex = select.length - 1;
    select.dispatchEvent(new Event('change'));
    await card.pending;
    logValue(getKey('selected'), card.container.data[0].y);
  }
  if (card.plot.caption !== 'export') return;
  const url = await card.exportImage('svg');
  const source = decodeURIComponent(url.slice(url.indexOf(',') + 1));
  const svg = new DOMParser().parseFromString(source, 'image/svg+xml');
  if (svg.querySelector('parsererror, script, a, img'))
    logValue('error', 'markup in an exported SVG');
  logValue(getKey('svg_text'), svg.documentElement.textContent);
  logValue(getKey('svg_coloured'), await getColouredFraction(url));
  logValue(getKey('png_coloured'), await getColouredFraction(await card.exportImage('png')));
}

addEventListener('load', async () => {
  try {
    await waitBriefly();
    logValue('initial_plot_count', document.querySelectorAll('.js-plotly-plot').length);
    logValue('header', document.querySelector('header').innerText);
    for (const card of cards) {
      await inspectCard(card);
      logValue('live_contexts', [...contexts].filter((context) => !context.isContextLost()).length);
    }
    if (document.querySelector('main a, main img, main script, main b, main i'))
      logValue('error', 'text became markup');
    if (document.documentElement.scrollWidth > innerWidth)
      logValue('error', 'the page is too wide');
    for (const absent of document.querySelectorAll('.absent'))
      logValue('absent', absent.textContent);
    logValue('contexts', contexts.size);
    logValue('done', cards.length);
  } catch (error) {
    logValue('error', error.stack);
  }
  close();
});
