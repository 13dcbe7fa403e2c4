import { colour } from "./colours.js";

const container = document.getElementById("graph");
const text = { "font-family": getComputedStyle(document.body).fontFamily, label: "data(label)", "min-zoomed-font-size": 5 };
const plate = { "text-background-color": colour("card"), "text-background-opacity": 0.9, "text-background-padding": 2 };
const graph = cytoscape({
  container,
  elements: JSON.parse(container.dataset.elements),
  layout: { name: "cose", animate: false, nodeDimensionsIncludeLabels: true, componentSpacing: 120 },
  maxZoom: 1.4,
  userZoomingEnabled: false,
  style: [
    { selector: "node", style: { ...text, ...plate, width: 20, height: 20, color: colour("text"), "font-size": 13, "text-valign": "bottom", "text-margin-y": 5, "text-wrap": "wrap", "text-max-width": 130 } },
    ...["preference", "lesson", "decision", "fact"].map((kind) => ({ selector: `node[kind="${kind}"]`, style: { "background-color": colour(kind) } })),
    { selector: "node[?found]", style: { width: 32, height: 32, "font-weight": "bold" } },
    { selector: 'node[state="superseded"]', style: { "background-color": colour("quiet"), color: colour("muted") } },
    {
      selector: "edge",
      style: {
        ...text, ...plate, width: 1.5, color: colour("muted"), "font-size": 11, "curve-style": "bezier",
        "text-rotation": "autorotate", "text-margin-y": -9,
        "line-color": colour("quiet"), "target-arrow-color": colour("quiet"), "target-arrow-shape": "triangle",
      },
    },
  ],
});

// The layout has a shape of its own. Each node takes the free cell of a grid that is nearest to its place in that shape,
// so that no two labels overlap.
const [width, height] = [150, 110];
const box = graph.nodes().boundingBox({ includeLabels: false });
const columns = Math.max(2, Math.floor(graph.width() / width));
const rows = Math.max(2, Math.ceil((graph.nodes().length * 1.25) / columns));
const free = Array.from({ length: columns * rows }, (_, cell) => ({ x: (cell % columns) * width, y: Math.floor(cell / columns) * height }));
graph.nodes().positions((node) => {
  const x = ((node.position("x") - box.x1) / box.w) * (columns - 1) * width;
  const y = ((node.position("y") - box.y1) / box.h) * (rows - 1) * height;
  return free.sort((a, b) => Math.hypot(b.x - x, b.y - y) - Math.hypot(a.x - x, a.y - y)).pop();
});
container.style.height = `${rows * height + 32}px`; // the page scrolls, so that labels keep their size
graph.resize();
graph.fit(undefined, 16);

// Back finds the view as it was left.
const key = `graph ${graph.elements().map((element) => element.data("label")).join().length} ${location.search}`;
const kept = JSON.parse(sessionStorage[key] ?? "null");
if (kept && graph.nodes().every((node) => node.id() in kept.places)) {
  graph.nodes().positions((node) => kept.places[node.id()]);
  graph.viewport(kept);
}
addEventListener("pagehide", () => {
  const places = Object.fromEntries(graph.nodes().map((node) => [node.id(), node.position()]));
  sessionStorage[key] = JSON.stringify({ places, zoom: graph.zoom(), pan: graph.pan() });
});

// The wheel scrolls the page until the graph has been touched.
container.addEventListener("pointerdown", () => graph.userZoomingEnabled(true));
graph.on("tap", "node", (event) => location.assign(`/memories/${event.target.id()}`));
graph.on("mouseover mouseout", "node", (event) => container.classList.toggle("pointing", event.type === "mouseover"));
container.graph = graph;
