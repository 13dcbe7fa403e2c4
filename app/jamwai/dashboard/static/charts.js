import { colour } from "./colours.js";

Chart.defaults.color = colour("muted");
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
for (const canvas of document.querySelectorAll("[data-chart]")) {
  const { days, series } = JSON.parse(canvas.dataset.chart);
  new Chart(canvas, {
    type: "bar",
    data: {
      labels: days.map((day) => day.slice(5)),
      datasets: series.map(([label, name, data]) => ({ label, data, backgroundColor: colour(name), borderRadius: 2 })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      plugins: { legend: { display: series.length > 1, position: "bottom", labels: { boxWidth: 10, boxHeight: 10 } } },
      scales: {
        x: { stacked: true, grid: { display: false }, ticks: { maxTicksLimit: 6, maxRotation: 0 } },
        y: { stacked: true, grid: { color: colour("line") }, border: { display: false }, ticks: { maxTicksLimit: 5, precision: 0 } },
      },
    },
  });
}
