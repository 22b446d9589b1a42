// Runs in every page before its own scripts, and tells when the page has nothing more in hand.
(() => {
  const { setTimeout: set, clearTimeout: clear } = window;
  const MOST_SCREENS = 30;
  const timers = new Set();
  let depth = 0;
  let rowsLeft = true; // Only looked for while scrolling.
  let changed = performance.now();

  // A short timer may be a debounce before a search. One that timers keep setting is a clock or a carousel.
  window.setTimeout = (callback, delay, ...rest) => {
    if (typeof callback !== "function") return set(callback, delay, ...rest);
    const own = depth + 1;
    const id = set(() => {
      timers.delete(id);
      depth = own;
      try {
        callback.apply(window, rest);
      } finally {
        depth = 0;
      }
    }, delay);
    if (own <= 2 && !(delay > 2500)) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clear(id);
  };
  const areAlike = (one, other) => one.tagName === other.tagName && one.className === other.className;
  const isRow = (node, parent) =>
    node instanceof Element &&
    node.textContent.trim() &&
    [...parent.children].filter((other) => areAlike(node, other)).length > 2;
  const observer = new MutationObserver((changes) => {
    changed = performance.now();
    rowsLeft ||= changes.some(({ target, removedNodes }) => [...removedNodes].some((node) => isRow(node, target)));
  });
  const observe = (root) => (observer.observe(root, { subtree: true, childList: true, characterData: true }), root);
  observe(document);
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    return observe(attachShadow.call(this, options));
  };

  const frame = () => new Promise((done) => (requestAnimationFrame(done), set(done, 100)));
  window.__pagelet = {
    async isIdle() {
      const began = performance.now();
      for (let count = 0; count < 3; count++) await frame();
      return document.readyState !== "loading" && !timers.size && changed < began;
    },
    // An infinite list may be in the window or in a box of its own. One that drops its rows is read screen by screen:
    // the answer is whether it stopped short of the bottom for that reason.
    async scrollOn() {
      const boxes = [...document.querySelectorAll("body *")].filter(
        (box) => box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY),
      );
      for (const box of [document.scrollingElement, ...boxes]) {
        const height = box.scrollHeight;
        rowsLeft = false;
        for (let screens = 0, top = -1; box.scrollTop > top && screens < MOST_SCREENS; screens++) {
          top = box.scrollTop;
          box.scrollBy({ top: 0.8 * Math.min(box.clientHeight, innerHeight), behavior: "instant" });
          await frame();
          await frame();
          if (rowsLeft) return true;
          if (box.scrollHeight > height) break;
        }
        if (box.scrollHeight === height) box.scrollTo({ top: height, behavior: "instant" });
      }
      rowsLeft = true;
      window.dispatchEvent(new Event("scroll"));
      return false;
    },
  };
})();
