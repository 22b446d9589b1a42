// No script runs in the frame, so this shows and hides what a page's scripts would have.

const NEARLY = 0.9;
const VISIBLE = { opacity: "1", visibility: "visible", transform: "none", transition: "none" };
/** The boxes that the user has hidden, which stay hidden on the site's other pages. @type {Set<string>} */
const hidden = new Set();

/** @param {Element} box */
function identify(box) {
  return [box.localName, box.id, box.getAttribute("class"), box.textContent?.trim().slice(0, 40)].join(" ");
}

/** @param {Element} element @param {Record<string, string>} styles */
function force(element, styles) {
  const { style } = /** @type {HTMLElement} */ (element);
  for (const [name, value] of Object.entries(styles)) style.setProperty(name, value, "important");
}

/** @param {Element} element @param {Element} outer */
function fills(element, outer) {
  const { width, height } = element.getBoundingClientRect();
  return width >= NEARLY * outer.clientWidth && height >= NEARLY * outer.clientHeight;
}

/** Shows content that waits to fade in, and removes loading screens and hidden boxes. @param {Document} page */
export function uncover(page) {
  if (getComputedStyle(page.body).display === "none") force(page.body, { display: "block" });
  for (const element of page.querySelectorAll("html, body, body *")) {
    const { position, opacity, visibility, zIndex } = getComputedStyle(element);
    if (position === "fixed") {
      const isScreen = Number(zIndex) > 0 && !element.textContent?.trim() && fills(element, page.documentElement);
      if (isScreen || hidden.has(identify(element))) hide(element);
    } else if (position !== "absolute" && (opacity === "0" || visibility === "hidden") && !coverAround(element)) {
      if (!element.parentElement || getComputedStyle(element.parentElement).visibility !== "hidden") {
        force(element, VISIBLE);
      }
    }
  }
}

/** A cookie notice or the like, which only a script would close. @param {Element} element */
export function coverAround(element) {
  let cover = null;
  for (let outer = element; outer.parentElement && !outer.matches("body"); outer = outer.parentElement) {
    if (getComputedStyle(outer).position === "fixed") cover = outer;
  }
  return cover;
}

/** @param {Element} cover */
export function hide(cover) {
  hidden.add(identify(cover));
  force(cover, { display: "none" });
  // A dialog often stops the page behind it from scrolling.
  const { body, documentElement } = cover.ownerDocument;
  for (const box of [documentElement, body]) {
    if (getComputedStyle(box).overflowY === "hidden") force(box, { "overflow-y": "auto" });
  }
}

/** The hidden section that a tab, an accordion's heading or the like would open. @param {Element} element */
export function sectionBehind(element) {
  const details = element.closest("details:not([open]) > summary")?.parentElement;
  const control = element.closest("a, button, [aria-controls]");
  const ids = [...(control?.attributes ?? [])].flatMap(({ name, value }) =>
    name === "aria-controls" ? value.split(" ") : value.startsWith("#") ? value.slice(1) : [],
  );
  const sections = ids.map((id) => element.ownerDocument.getElementById(id));
  return details ?? sections.find((section) => section?.textContent?.trim() && !section.offsetHeight) ?? null;
}

/** @param {Element} section */
export function showSection(section) {
  if (section.matches("details")) section.setAttribute("open", "");
  else force(section, { ...VISIBLE, display: "block", height: "auto", "max-height": "none" });
}

/**
 * Finds the links that lie over a whole card, and lets the pointer through them, so that its text can be selected.
 * @param {Document} page @returns {Map<Element, Element>} The link of each such card.
 */
export function cardLinks(page) {
  const links = new Map();
  for (const link of /** @type {NodeListOf<HTMLElement>} */ (page.querySelectorAll("a[href]"))) {
    const card = link.offsetParent;
    if (!card || card === page.body || card.textContent?.trim() === link.textContent?.trim()) continue;
    const { content, position } = getComputedStyle(link, "::after");
    const isOver = getComputedStyle(link).position === "absolute" && fills(link, card);
    if (isOver) force(link, { "pointer-events": "none" });
    if (isOver || (content === '""' && position === "absolute" && getComputedStyle(link).position === "static")) {
      links.set(card, link);
    }
  }
  return links;
}
