// The folds chart: the series, a sample of its folds on the same time axis, and a detail view of the selected fold.

const FOLDS_MARKUP = `
  <div class="legend quiet">
    <span class="training block">Trains on</span><span class="gap block">Gap</span>
    <span class="holdout block">Is scored on</span><span class="test block">Kept for the final test</span>
  </div>
  <svg class="chart layout" role="img" aria-label="The series, with a bar for each of a few folds beneath it"></svg>
  <div class="controls">
    <button class="back" aria-label="Previous fold" title="Previous fold">${BACK_ICON}</button>
    <input type="range" min="0" aria-label="Fold">
    <button class="next" aria-label="Next fold" title="Next fold">${FORWARD_ICON}</button>
  </div>
  <div class="cards" aria-live="polite">
    <div class="card now"><b class="fold"></b><span class="quiet story"></span></div>
    <div class="card forecast"><span class="quiet title"></span><b></b><span class="quiet measure"></span></div>
    <div class="card baseline"><span class="quiet title"></span><b></b><span class="quiet measure"></span></div>
  </div>
  <div class="legend quiet"><span class="actual">Actual</span><span class="forecast">Forecast</span><span class="baseline">Baseline</span></div>
  <svg class="chart view" role="img" aria-label="The picked fold's forecast, beside what happened"></svg>`;
const MAX_ROWS = 8;
const MIN_BAR_WIDTH = 7; // pixels, so that one day is visible in a ten-year series

class Folds extends Replay {
  constructor(root, packed) {
    super(root, packed, FOLDS_MARKUP, "folds", "in this fold");
    this.frameCount = this.frames.fold.length;
    this.rowRanges = this.computeRowRanges();
    this.getElement(".legend .gap").hidden = !this.hasGap;
    this.getElement(".controls").hidden = this.frameCount < 2;
    this.getElement("input").max = this.frameCount - 1;
    this.getElement("input").oninput = (event) => this.selectFrame(+event.target.value);
    this.getElement(".back").onclick = () => this.selectFrame(this.frame - 1);
    this.getElement(".next").onclick = () => this.selectFrame(this.frame + 1);
    this.getElement(".layout").onpointermove = this.getElement(".layout").onpointerdown = (event) => this.handlePointer(event);
    this.selectFrame(this.frameCount - 1);
    new ResizeObserver(() => this.draw()).observe(root);
  }

  // Return the first and last frame of each row. A row is one fold or a collapsed range of folds.
  computeRowRanges() {
    const last = this.frameCount - 1;
    if (this.frameCount <= MAX_ROWS) return this.frames.fold.map((_, frame) => [frame, frame]);
    const visibleFrames = [0, 1, Math.round(last * 0.37), Math.round(last * 0.7), last];
    return visibleFrames.flatMap((frame, index) => {
      const collapsedRanges = visibleFrames[index + 1] > frame + 1 ? [[frame + 1, visibleFrames[index + 1] - 1]] : [];
      return [[frame, frame], ...collapsedRanges];
    });
  }

  handlePointer(event) {
    const row = Math.floor((event.clientY - this.getElement(".layout").getBoundingClientRect().top - this.rowsTop) / this.rowHeight);
    const [first, last] = this.rowRanges[row] ?? [0, this.frameCount - 1];
    const frame = clamp(countUpTo(this.frames.last, this.plot.xAt(event.clientX)), first, last);
    if (frame !== this.frame) this.selectFrame(frame);
  }

  selectFrame(frame) {
    const { frames } = this;
    this.setFrame(clamp(frame, 0, this.frameCount - 1), true);
    const formatSpan = (...keys) => [...new Set(keys.map((key) => timeLabel(frames[key][this.frame], this.precision)))].join(" to ");
    const title = `Fold ${whole(frames.fold[this.frame])} of ${whole(this.folds)}`;
    this.getElement("input").value = this.frame;
    this.getElement("input").ariaValueText = this.getElement(".fold").textContent = title;
    this.getElement(".story").textContent = `Trains on ${formatSpan("start", "origin")}, and is scored on ${formatSpan("first", "last")}.`;
    this.showScores(this.frame);
    this.camera = this.computeViewport();
    this.draw();
  }

  draw() {
    if (!this.root.clientWidth) return;
    this.drawLayout();
    this.drawView();
  }

  drawLayout() {
    const { frames, frame, overview, rowRanges } = this;
    const svg = this.getElement(".layout");
    const em = parseFloat(getComputedStyle(svg).fontSize);
    this.rowHeight = 1.85 * em;
    this.rowsTop = 9 * em;
    const rowsHeight = rowRanges.length * this.rowHeight;
    svg.style.height = `${this.rowsTop + rowsHeight + 2 * em}px`;
    const margin = { open: this.open, left: (3.2 + 0.58 * whole(this.folds).length) * em, top: 2 };
    const xDomain = [overview.x[0], overview.x.at(-1)];
    const plot = (this.plot = new Plot(svg, xDomain, paddedRange(overview.y), this.precision, margin));
    const seriesPlot = new Plot(svg, xDomain, paddedRange(overview.y), this.precision, { ...margin, bottom: rowsHeight + 2.5 * em });
    const segments = this.computeSegments(frame);
    const showTestLabel = plot.right - plot.x(this.cutoff) > 3 * em;
    svg.innerHTML =
      plot.renderTimeAxis() +
      seriesPlot.renderValueAxis() +
      plot.shade("test strong", this.cutoff, plot.x1) +
      (showTestLabel ? `<text x="${(plot.x(this.cutoff) + plot.right) / 2}" y="${this.rowsTop + rowsHeight / 2}" dy=".35em" text-anchor="middle">Test</text>` : "") +
      segments.map(([role, left, right]) => renderRect(`shade ${role}`, left, right, 0, seriesPlot.bottom)).join("") +
      seriesPlot.clipped(seriesPlot.line(`actual ${overview.x.length > 200 ? "thin" : ""}`, overview.x, overview.y)) +
      rowRanges.map((rowRange, row) => this.renderRow(rowRange, this.rowsTop + row * this.rowHeight)).join("");
  }

  // Return the training, gap and holdout segments in pixels. The gap and holdout are at least MIN_BAR_WIDTH wide.
  computeSegments(frame) {
    const [start, origin, gapEnd, last] = ["start", "origin", "waited", "last"].map((key) =>
      Math.max(this.plot.x(this.frames[key][frame]), this.plot.left),
    );
    const holdout = Math.min(gapEnd, last - MIN_BAR_WIDTH);
    const gap = this.hasGap ? Math.min(origin, holdout - MIN_BAR_WIDTH) : holdout;
    return [["training", Math.min(start, gap - 2), gap], ["gap", gap, holdout], ["holdout", holdout, last]];
  }

  renderRow([first, last], top) {
    const { plot, frames, rowHeight } = this;
    const isSelected = this.frame >= first && this.frame <= last;
    const renderText = (role, x, anchor, content) => `<text class="${role}" x="${x}" y="${top + rowHeight / 2}" dy=".35em" text-anchor="${anchor}">${content}</text>`;
    if (first < last && !isSelected) {
      return renderText("", plot.left + 8, "start", `⋮ ${whole(frames.fold[last + 1] - frames.fold[first - 1] - 1)} more`);
    }
    const frame = isSelected ? this.frame : first;
    const segments = this.computeSegments(frame);
    const [, left, right] = segments[0];
    const sizeLabel = `${frames.start[frame] < plot.x0 ? "◄ " : ""}${whole(frames.learned[frame])} values`;
    return (
      segments.map(([role, from, to]) => renderRect(`bar ${role}`, from, to, top + 3, rowHeight - 6)).join("") +
      (isSelected ? renderRect("outline", left - 1, segments[2][2] + 1, top + 2, rowHeight - 4) : "") +
      (right - left > 0.6 * plot.em * sizeLabel.length + 8 ? renderText("on-bar", right - 6, "end", sizeLabel) : "") +
      renderText(isSelected ? "picked" : "", plot.left - 6, "end", `Fold ${whole(frames.fold[frame])}`)
    );
  }

  // The detail view shades the segments in the same colors as the rows.
  renderBackground(plot) {
    const [start, origin, gapEnd, last] = ["start", "origin", "waited", "last"].map((key) => this.frames[key][this.frame]);
    return [plot.shade("training", start, origin), plot.shade("gap", origin, gapEnd), plot.shade("holdout", gapEnd, last)];
  }

  getEarlierPointRange() {
    return [0, 0];
  }
}

function renderRect(role, left, right, top, height) {
  return `<rect class="${role}" x="${left}" width="${Math.max(right - left, 0)}" y="${top}" height="${height}"/>`;
}
