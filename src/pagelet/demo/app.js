// The site's twin at /app: an empty page, filled from the JSON API.
const view = document.querySelector("#view");
const get = async (path) => (await fetch(path)).json();

function add(parent, tag, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

async function showResults(list, more, query, page) {
  const found = await get(`/api/cars?${new URLSearchParams({ q: query, page })}`);
  for (const car of found.cars) {
    const item = add(list, "li", "car");
    Object.assign(add(item, "img", ""), { src: `/photos/${car.id}.svg`, alt: "", width: 160, height: 100 });
    const summary = add(item, "div", "summary");
    add(add(summary, "h2", ""), "a", "", car.title).href = `#/cars/${car.id}`;
    add(summary, "p", "seller", car.seller);
    if (car.price) add(item, "p", "price", car.price);
  }
  more.hidden = list.children.length >= found.total;
  more.onclick = () => showResults(list, more, query, page + 1);
}

async function showCar(id) {
  const car = await get(`/api/cars/${id}`);
  add(view, "h1", "", car.title);
  const facts = add(view, "table", "specs");
  for (const [label, value] of [["Color", car.color], ["VIN", car.vin], ["Engine", car.engine]]) {
    if (!value) continue;
    const row = add(facts, "tr", "");
    add(row, "th", "", label);
    add(row, "td", "", value);
  }
  add(view, "p", "description", car.description);
}

function route() {
  view.replaceChildren();
  const id = location.hash.split("/")[2];
  if (id) return showCar(id);
  const query = new URLSearchParams(location.search).get("q") ?? "";
  showResults(add(view, "ul", "results"), add(view, "button", "", "Load more"), query, 1);
}

addEventListener("hashchange", route);
route();
