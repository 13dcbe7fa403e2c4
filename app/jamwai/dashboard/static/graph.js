import { colour } from "./colours.js";

const container = document.getElementById("graph");
const text = { "font-family": getComputedStyle(document.body).fontFamily, label: "data(label)", "min-zoomed-font-size": 5 };
const plate = { "text-background-color": colour("card"), "text-background-opacity": 0.9, "text-background-padding": 2 };
const graph = cytoscape({
  container,
  elements: JSON.parse(container.dataset.elements),
  layout: { name: "cose", animate: false, nodeDimensionsIncludeLabels: true, idealEdgeLength: 70, componentSpacing: 50, padding: 24 },
  maxZoom: 1.4,
  style: [
    { selector: "node", style: { ...text, ...plate, width: 20, height: 20, color: colour("text"), "font-size": 13, "text-valign": "bottom", "text-margin-y": 5 } },
    ...["preference", "lesson", "fact"].map((kind) => ({ selector: `node[kind="${kind}"]`, style: { "background-color": colour(kind) } })),
    { selector: 'node[state="superseded"]', style: { "background-color": colour("quiet"), color: colour("muted") } },
    {
      selector: "edge",
      style: {
        ...text, ...plate, width: 1.5, color: colour("muted"), "font-size": 11, "curve-style": "bezier",
        "line-color": colour("quiet"), "target-arrow-color": colour("quiet"), "target-arrow-shape": "triangle",
      },
    },
  ],
});
graph.on("tap", "node", (event) => location.assign(`/memories/${event.target.id()}`));
graph.on("mouseover mouseout", "node", (event) => container.classList.toggle("pointing", event.type === "mouseover"));
container.graph = graph;
