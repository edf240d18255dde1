// Builds the page.
'use strict';

/** @type {Card[]} */
const cards = [];

function refreshCards() {
  for (const card of cards) card.refresh();
}

function showReport() {
  const main = /** @type {HTMLElement} */ (document.querySelector('main'));
  main.replaceChildren(createOverview());
  for (const plot of study.figures.flatMap((item) =>
    item === 'auto' ? chooseDefaultPlots() : item,
  ))
    cards.push(new Card(plot, cards.length + 1));
  main.append(...cards.map((card) => card.element));

  refreshCards();
  addEventListener('load', refreshCards);
  addEventListener('resize', refreshCards);
  addEventListener('beforeprint', () => cards.forEach((card) => card.setNearViewport(true)));
  for (const card of cards) {
    /** @type {IntersectionObserverCallback} */
    const onIntersection = (entries) =>
      card.setNearViewport(entries[entries.length - 1].isIntersecting);
    new IntersectionObserver(onIntersection, { rootMargin: '200px' }).observe(card.element);
  }
}
