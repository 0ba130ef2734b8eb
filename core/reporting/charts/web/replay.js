// Base class of the player and the folds chart: one frame per forecast, and a detail view of the current frame.

const renderIcon = (path) => `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${path}"/></svg>`;
const BACK_ICON = renderIcon("M6 5h2v14H6zM19 5v14L9 12z");
const FORWARD_ICON = renderIcon("M16 5h2v14h-2zM5 5v14l10-7z");

class Replay {
  constructor(root, packed, markup, className, suffix) {
    root.innerHTML = markup;
    root.classList.add("hindcast", "replay", className);
    Object.assign(this, unpack(packed), { root });
    for (const role of ["forecast", "baseline"]) {
      this.getElement(`.card.${role} .title`).textContent = this.titles[role];
      this.getElement(`.card.${role}`).title = this.scoreAbout;
    }
    this.setScoreLabels(suffix);
  }

  getElement(selector) {
    return this.root.querySelector(selector);
  }

  setScoreLabels(suffix) {
    for (const label of this.root.querySelectorAll(".measure")) label.textContent = `${this.scoreName} ${suffix}`;
  }

  showScores(frame) {
    for (const role of ["forecast", "baseline"]) {
      this.getElement(`.card.${role} b`).textContent = this.frames.scores[role][frame] ?? "–";
    }
  }

  setFrame(frame, actualsVisible) {
    Object.assign(this, { frame, actualsVisible });
    [this.startRow, this.endRow] = this.frames.edges.slice(frame, frame + 2);
  }

  // Return [x0, x1, y0, y1] for the current frame, including actual values that are not yet visible.
  computeViewport() {
    const [left, right] = [this.frames.left[this.frame], this.frames.right[this.frame]];
    const { x, y } = this.history;
    const { x: times, ...columns } = this.points;
    const historyValues = y.slice(Math.max(countUpTo(x, left) - 1, 0), countUpTo(x, this.frames.origin[this.frame]));
    const frameValues = Object.values(columns).flatMap((values) => values.slice(this.startRow, this.endRow));
    return [left, right, ...paddedRange([...historyValues, ...frameValues])];
  }

  drawView() {
    const { frames, points, history, startRow, endRow, actualsVisible } = this;
    const svg = this.getElement(".view");
    const plot = new Plot(svg, this.camera.slice(0, 2), this.camera.slice(2), this.precision, { open: this.open });
    const origin = frames.origin[this.frame];
    const lastVisibleX = actualsVisible && endRow > startRow ? points.x[endRow - 1] : origin;
    const [from, to] = [countUpTo(history.x, plot.x0) - 1, countUpTo(history.x, lastVisibleX)];
    const showMarkers = (plot.right - plot.left) / Math.max(to - from, 1) > 7;
    const sizeClass = showMarkers ? "" : "small";
    const getErrorPath = (index) =>
      `M${plot.x(points.x[index])},${plot.y(points.forecast[index])}V${plot.y(points.actual[index])}`;
    const earlierRange = this.getEarlierPointRange(plot.x0);
    svg.innerHTML =
      plot.axes() +
      plot.clipped(
        this.renderBackground(plot, lastVisibleX),
        plot.renderIntervals(points, startRow, endRow),
        plot.marks("miss earlier", ...earlierRange, getErrorPath),
        plot.dots("forecast small earlier", points.x, points.forecast, ...earlierRange),
        plot.line("actual", history.x, history.y, from, to),
        showMarkers ? plot.dots("actual small", history.x, history.y, Math.max(from, 0), to) : "",
        plot.line("baseline", points.x, points.baseline, startRow, endRow),
        endRow - startRow < 3 ? plot.dots("baseline", points.x, points.baseline, startRow, endRow) : "",
        actualsVisible ? plot.marks(endRow - startRow > 60 ? "miss earlier" : "miss", startRow, endRow, getErrorPath) : "",
        plot.line("forecast", points.x, points.forecast, startRow, endRow),
        plot.dots(`forecast ${sizeClass}`, points.x, points.forecast, startRow, endRow),
        actualsVisible ? plot.dots(`actual ${sizeClass}`, points.x, points.actual, startRow, endRow) : "",
      );
  }
}
