// The forecast chart: recent history, the forecast and its prediction intervals.

class Outlook {
  constructor(root, packed) {
    Object.assign(this, unpack(packed));
    root.classList.add("hindcast", "outlook");
    root.innerHTML = `
      <div class="legend quiet">
        <span class="actual name"></span><span class="forecast">Forecast</span>${this.points.unchanged ? `<span class="baseline">Without the change</span>` : ""}
        ${renderIntervalLegend(this.points)}
      </div>
      <svg class="chart" role="img" aria-label="The latest values, and the forecast beyond them"></svg>`;
    root.querySelector(".name").textContent = `Actual: ${this.name}`;
    new ResizeObserver(() => this.draw(root.querySelector("svg"))).observe(root);
  }

  draw(svg) {
    if (!svg.clientWidth) return;
    const { history, points } = this;
    const { x, ...columns } = points;
    const origin = history.x.at(-1);
    const isOneValue = history.x.length === 1;
    const step = isOneValue ? x[0] - origin : origin - history.x.at(-2);
    const xDomain = [history.x[0] - (isOneValue ? step : 0), x.at(-1) + step];
    const yDomain = paddedRange([...history.y, ...Object.values(columns).flat()]);
    const plot = new Plot(svg, xDomain, yDomain, this.precision, { open: this.open });
    svg.innerHTML =
      plot.axes() +
      plot.clipped(
        plot.renderIntervals(points, 0, x.length),
        plot.rule("end", origin),
        plot.line("actual", history.x, history.y),
        isOneValue ? plot.dots("actual", history.x, history.y, 0, 1) : "",
        points.unchanged ? plot.line("baseline", x, points.unchanged) : "",
        plot.line("forecast", x, points.forecast),
        x.length <= 31 ? plot.dots("forecast small", x, points.forecast, 0, x.length) : "",
      );
  }
}
