// Formats text, numbers and elements. A study's text reaches the DOM only as text nodes, and
// reaches Plotly only through `escapeText`.
'use strict';

/** @param {string} tag @param {object} properties @param {...(Node | string)} children */
function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Plotly interprets tags, entities and %{fields} in any text. Its export decodes entities again,
 * so a word joiner is inserted into anything that looks like one. @param {string} text */
function escapeText(text) {
  return text.replace(/&(?=[ #]*\w+;)/g, '&\u2060').replace(/[&<>%$]/g, (character) => {
    return { '&': '&amp;', '<': '&lt;', '>': '&gt;' }[character] ?? `&#${character.charCodeAt(0)};`;
  });
}

/** Converts an identifier such as rms_error to prose. @param {string} name */
function formatName(name) {
  return name.replaceAll('_', ' ').replace(/\brms\b/, 'RMS');
}

/** Leaves a one-letter symbol such as n or α unchanged. @param {string} text */
function capitalise(text) {
  return text.replace(/^[a-z](?=[a-z])/, (letter) => letter.toUpperCase());
}

/** @param {string} name */
function formatTitle(name) {
  return capitalise(formatName(name));
}

/** Elides the middle, because labels differ most at their ends.
 * @param {string} text @param {number} maxLength */
function truncateText(text, maxLength) {
  const characters = [...text];
  if (characters.length <= maxLength) return text;
  const half = Math.floor((maxLength - 1) / 2);
  return `${characters.slice(0, half).join('')}…${characters.slice(-half).join('')}`;
}

/** Rounds to significant digits, but keeps all integer digits. @param {number} value */
function formatNumber(value, digits = 4) {
  const size = Math.abs(value);
  if (Number.isNaN(value)) return '';
  let text = '∞';
  if (size === 0) text = '0';
  else if (size < 1e-4 || (size >= 1e15 && size < Infinity))
    text = size.toExponential(Math.min(digits, 4) - 1);
  else if (size < Infinity)
    text = formatFixed(size, Math.max(0, digits - 1 - Math.floor(Math.log10(size))), 0);
  return value < 0 ? `−${text}` : text;
}

const getNumberFormat = memoize((/** @type {string} */ decimals) => {
  const [minimumFractionDigits, maximumFractionDigits] = decimals.split(' ').map(Number);
  return new Intl.NumberFormat('en', { minimumFractionDigits, maximumFractionDigits });
});

/** @param {number} value @param {number} decimals */
function formatFixed(value, decimals, minDecimals = decimals) {
  return getNumberFormat(`${minDecimals} ${decimals}`).format(value).replace('-', '−');
}

/** Rounds the mean to the precision of its margin. @param {number} mean @param {number} margin */
function formatInterval(mean, margin) {
  if (!(margin > 1e-9 * Math.abs(mean) && margin < Infinity)) return formatNumber(mean);
  const decimals = Math.max(0, 1 - Math.floor(Math.log10(margin)));
  if (decimals > 6 || margin > 1e12) return `${formatNumber(mean)} ± ${formatNumber(margin, 2)}`;
  return `${formatFixed(mean, decimals)} ± ${formatFixed(margin, decimals)}`;
}

/** @param {number} count @param {string} noun */
function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** A long table shows its first rows, and a button that adds more.
 * @param {string[]} headings @param {number} count @param {(row: number) => string[]} getCells */
function createTable(headings, count, getCells) {
  const body = createElement('tbody', {});
  const moreButton = createElement('button', { onclick: () => appendRows(500) });
  const appendRows = (/** @type {number} */ rows) => {
    const end = Math.min(count, body.children.length + rows);
    for (let row = body.children.length; row < end; row++) {
      const [name, ...cells] = getCells(row);
      const data = cells.map((cell) => createElement('td', {}, cell));
      body.append(createElement('tr', {}, createElement('th', { scope: 'row' }, name), ...data));
    }
    moreButton.textContent = `Show more (${formatNumber(count - end)} left)`;
    moreButton.hidden = end === count;
  };
  appendRows(count <= 20 ? count : 12);
  const heading = createElement(
    'tr',
    {},
    ...headings.map((text) => createElement('th', { scope: 'col' }, text)),
  );
  const table = createElement('table', {}, createElement('thead', {}, heading), body);
  return createElement(
    'div',
    {},
    createElement('div', { className: 'scrolls', tabIndex: 0 }, table),
    moreButton,
  );
}
