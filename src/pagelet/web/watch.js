// Runs in every page before its own scripts, and tells when the page has nothing more in hand.
(() => {
  const { setTimeout: set, clearTimeout: clear } = window;
  const timers = new Set();
  let depth = 0;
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
  new MutationObserver(() => (changed = performance.now())).observe(document, {
    subtree: true,
    childList: true,
    characterData: true,
  });

  const frame = () => new Promise((done) => (requestAnimationFrame(done), set(done, 100)));
  window.__pagelet = {
    async isIdle() {
      const began = performance.now();
      for (let count = 0; count < 3; count++) await frame();
      return document.readyState !== "loading" && !timers.size && changed < began;
    },
    // An infinite list may be in the window or in a box of its own.
    async scrollToEnd() {
      const boxes = [...document.querySelectorAll("body *")].filter(
        (box) => box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY),
      );
      for (const box of [document.scrollingElement, ...boxes]) {
        box.scrollTo({ top: box.scrollHeight - 2 * box.clientHeight, behavior: "instant" });
        await frame();
        box.scrollTo({ top: box.scrollHeight, behavior: "instant" });
      }
      window.dispatchEvent(new Event("scroll"));
    },
  };
})();
