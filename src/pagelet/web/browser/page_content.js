// Runs in every page before its own scripts. It writes the page as it is shown, and notes what a click brings up.
(() => {
  const changed = new Set();
  const observer = new MutationObserver((changes) => {
    for (const { type, target, addedNodes } of changes) {
      for (const node of type === "childList" ? addedNodes : [target]) changed.add(node);
    }
  });
  const opened = new WeakSet(); // The elements that clicks have filled.
  const textOf = (node) => node.textContent.replace(/\s+/g, " ").trim();
  const controlsOf = ({ selector, label }) =>
    [...document.querySelectorAll(selector)].filter((control) => label === null || textOf(control) === label);
  const recordOf = (control, depth) => (depth ? recordOf(control.parentElement, depth - 1) : control);
  const hasShadows = () => [...document.querySelectorAll("*")].some((element) => element.shadowRoot);

  // The flat tree (CSS Scoping, section 2.4): a shadow root stands for its host's children, and a slot for its nodes.
  const shownChildren = (node) => {
    const children = [...(node.shadowRoot ?? (node instanceof HTMLTemplateElement ? {childNodes: []} : node)).childNodes];
    return children.flatMap((child) =>
      child.localName === "slot" && child.getRootNode() instanceof ShadowRoot
        ? child.assignedNodes({ flatten: true })
        : [child],
    );
  };
  // Copies go into a document with no window, so that no script runs and nothing is loaded.
  const inert = document.implementation.createHTMLDocument("");
  const copyOf = (node, change = (_, copy) => copy) => {
    const inline = node.localName === "iframe" && !/^https?:/.test(node.src) && node.contentDocument?.body;
    const copy = inline ? inert.createElement("div") : inert.importNode(node, false);
    for (const child of shownChildren(inline || node)) {
      const inner = copyOf(child, change);
      if (inner) copy.appendChild(inner);
    }
    return change(node, copy);
  };
  const markupOf = (element) => {
    const html = copyOf(element).outerHTML;
    return /^(tr|td|tbody)$/.test(element.localName) ? `<table>${html}</table>` : html;
  };

  window.__pageletContent = {
    text() {
      const root = hasShadows() ? copyOf(document.documentElement) : document;
      const text = root === document ? document.body?.innerText : root.textContent;
      return [location.href, text, ...[...root.querySelectorAll("a[href]")].map((link) => link.getAttribute("href"))].join();
    },
    links: () => [...document.links].map((link) => link.href),
    // Null if the browser's own serialisation has it all. `details` has the markup that each control brought up.
    html({ click, details }) {
      if (!click && !hasShadows() && !document.querySelector("iframe[srcdoc], iframe:not([src])")) return null;
      const records = click ? controlsOf(click).map((control) => recordOf(control, click.depth)) : [];
      const copy = copyOf(document.documentElement, (node, copy) => {
        // An empty element stays, so that a CSS path into the copy still leads to the same control in the page.
        if (opened.has(node)) return records.some((one) => one.parentNode.contains(node)) ? null : copy.cloneNode();
        if (details[records.indexOf(node)]) {
          const holder = copy.appendChild(inert.createElement(node.localName === "tr" ? "td" : "div"));
          holder.className = "opened-by-click";
          holder.innerHTML = details[records.indexOf(node)];
        }
        return copy;
      });
      return `<!DOCTYPE html>${copy.outerHTML}`;
    },
    records: (click) => controlsOf(click).map((control) => textOf(recordOf(control, click.depth))),
    click({ click, index }) {
      changed.clear();
      observer.observe(document, { subtree: true, childList: true, characterData: true });
      controlsOf(click)[index].click();
    },
    // Each change stands for the largest part of the page around it that has none of the controls.
    brought(click) {
      observer.disconnect();
      const controls = controlsOf(click);
      if (!controls.length) return [...document.body.children].map(markupOf).join("");
      const isOuter = (node) => controls.some((control) => node.contains(control) || control.contains(node));
      const parts = new Set();
      for (let node of changed) {
        if (!node.isConnected || isOuter(node)) continue;
        while (!isOuter(node.parentNode)) node = node.parentNode;
        if (node instanceof Element && textOf(node)) parts.add(node);
      }
      parts.forEach((part) => opened.add(part));
      return [...parts].map(markupOf).join("");
    },
  };
})();
