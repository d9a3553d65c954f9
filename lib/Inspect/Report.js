"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const numbers = (text) => text.split(" ").filter(Boolean).map(Number);
const append = (parent, tag) => parent.appendChild(document.createElement(tag));

// Each bit of a register's, lane's or warp's number sets one bit of the index, or none.
const findOwner = (columns, index) =>
  columns.reduce((owner, column, bit) => (index & column ? owner | (1 << bit) : owner), 0);

function drawLayout(figure) {
  const [shape, registers, lanes, warps] = ["shape", "registers", "lanes", "warps"].map((name) =>
    numbers(figure.dataset[name]),
  );
  const size = shape.reduce((product, extent) => product * extent);
  const last = shape.findLast((extent) => extent > 1);
  // A long row is wrapped, and a large tile shows its first corner.
  const pitch = last === size ? Math.min(size, 64) : last;
  const [width, height] = [Math.min(pitch, 128), Math.min(size / pitch, 128)];
  const cell = Math.min(20, Math.floor(512 / width), Math.floor(320 / height));
  const canvas = append(figure, "canvas");
  const output = append(figure, "output");
  [canvas.width, canvas.height] = [width * cell, height * cell];
  const summary = width * height < size ? `The first ${height} × ${width}` : "";
  output.textContent = summary;

  const context = canvas.getContext("2d");
  for (let y = 0; y < height; ++y) {
    for (let x = 0; x < width; ++x) {
      const [lane, warp] = [lanes, warps].map((columns) => findOwner(columns, y * pitch + x));
      const shade = 42 + (lane % 2) * 22 + (lane * 18) / 2 ** lanes.length;
      context.fillStyle = `hsl(${215 + warp * 137.5} 62% ${shade}%)`;
      context.fillRect(x * cell, y * cell, cell - (cell > 5), cell - (cell > 5));
    }
  }
  canvas.onmouseleave = () => (output.textContent = summary);
  canvas.onmousemove = ({ offsetX, offsetY }) => {
    const index = Math.floor(offsetY / cell) * pitch + Math.floor(offsetX / cell);
    let step = size;
    const place = shape.map((extent) => Math.floor(index / (step /= extent)) % extent);
    const [warp, lane, register] = [warps, lanes, registers].map((of) => findOwner(of, index));
    output.textContent = `[${place.join(", ")}]: warp ${warp}, lane ${lane}, register ${register}`;
  };
}

function reveal(pane) {
  const row = pane.querySelector(".chosen");
  if (row) pane.scrollTop += row.getBoundingClientRect().top - pane.getBoundingClientRect().top - 60;
}

function choose(clicked) {
  const origins = numbers(clicked.dataset.origin).filter(Boolean);
  for (const element of all("[data-origin]")) {
    const isChosen = numbers(element.dataset.origin).some((origin) => origins.includes(origin));
    element.classList.toggle("chosen", isChosen);
  }
  all("#source, article")
    .filter((pane) => !pane.contains(clicked))
    .forEach(reveal);
}

const stages = all("article");
const tabs = stages.map((stage) => {
  const tab = append(document.querySelector("nav"), "button");
  tab.textContent = stage.dataset.name.replace(/^(convert-tile-to|tilegpu|tile)-/, "");
  tab.onclick = () => {
    stages.forEach((other, i) => {
      other.hidden = other !== stage;
      tabs[i].ariaPressed = !other.hidden;
    });
    all("figure:not(:has(canvas))", stage).forEach(drawLayout);
    reveal(stage);
  };
  return tab;
});
tabs[0].click();

document.onclick = ({ target }) => {
  const clicked = target.closest("[data-origin]");
  if (clicked && getSelection().isCollapsed) choose(clicked);
};
