import { colour } from "./colours.js";

const container = document.getElementById("graph");
const text = { "font-family": getComputedStyle(document.body).fontFamily, label: "data(label)", "min-zoomed-font-size": 5 };
const plate = { "text-background-color": colour("card"), "text-background-opacity": 0.9, "text-background-padding": 2 };
const graph = cytoscape({
  container,
  elements: JSON.parse(container.dataset.elements),
  layout: { name: "cose", animate: false, nodeDimensionsIncludeLabels: true, componentSpacing: 120 },
  maxZoom: 1.4,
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

// The layout has a shape of its own. Laid along the frame and stretched to it, the labels can be read without zooming.
const box = graph.nodes().boundingBox({ includeLabels: false });
const room = Math.max(1, Math.sqrt((graph.nodes().length * 30000) / (graph.width() * graph.height())));
const turned = box.w > box.h !== graph.width() > graph.height();
graph.nodes().positions((node) => {
  const place = [(node.position("x") - box.x1) / box.w, (node.position("y") - box.y1) / box.h];
  const [x, y] = turned ? place.reverse() : place;
  return { x: x * room * (graph.width() - 170), y: y * room * (graph.height() - 110) };
});
graph.fit(undefined, 16);

// Back finds the view as it was left.
const key = `graph ${graph.elements().map((one) => one.data("label")).join().length} ${location.search}`;
const kept = JSON.parse(sessionStorage[key] ?? "null");
if (kept && graph.nodes().every((node) => node.id() in kept.places)) {
  graph.nodes().positions((node) => kept.places[node.id()]);
  graph.viewport(kept);
}
addEventListener("pagehide", () => {
  const places = Object.fromEntries(graph.nodes().map((node) => [node.id(), node.position()]));
  sessionStorage[key] = JSON.stringify({ places, zoom: graph.zoom(), pan: graph.pan() });
});

graph.on("tap", "node", (event) => location.assign(`/memories/${event.target.id()}`));
graph.on("mouseover mouseout", "node", (event) => container.classList.toggle("pointing", event.type === "mouseover"));
container.graph = graph;
