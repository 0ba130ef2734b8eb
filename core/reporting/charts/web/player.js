// The animated walk-forward. Each frame has two phases: the forecast, then the actual values.

const PHASE_DURATION_MS = 650;
const PLAY_LABEL = `${renderIcon("M7 4v16l13-8z")}Play`;
const PAUSE_LABEL = `${renderIcon("M6 4h4v16H6zM14 4h4v16h-4z")}Pause`;
const PLAYER_MARKUP = `
  <div class="cards">
    <div class="card now"><span class="quiet fold"></span><b class="origin"></b><span class="quiet beat"></span></div>
    <div class="card forecast"><span class="quiet title"></span><b></b><span class="quiet measure"></span></div>
    <div class="card baseline"><span class="quiet title"></span><b></b><span class="quiet measure"></span></div>
  </div>
  <div class="legend quiet">
    <span class="actual name"></span><span class="forecast">Forecast</span><span class="baseline">Baseline</span>
    <span class="miss">Miss</span>
  </div>
  <svg class="chart view" role="img" aria-label="The forecast made at one moment, beside what then happened"></svg>
  <div class="controls">
    <button class="play"></button>
    <button class="back" aria-label="Step back" title="Step back">${BACK_ICON}</button>
    <button class="next" aria-label="Step forward" title="Step forward">${FORWARD_ICON}</button>
    <input type="range" min="0" aria-label="Position in the walk-forward">
    <select aria-label="Speed">${[0.5, 1, 2, 5, 20].map((x) => `<option value="${x}">${x}×</option>`).join("")}</select>
    <button class="all" aria-label="The whole test" title="The whole test">${renderIcon("M3 4h2v14h16v2H3zM7 14l4-6 4 3 4-6 1.7 1.1-5.2 7.8-4-3-2.8 4.2z")}</button>
  </div>
  <svg class="chart overview" role="img" aria-label="The whole series, with the training window so far"></svg>`;

class Player extends Replay {
  constructor(root, packed) {
    super(root, packed, PLAYER_MARKUP, "player", "so far");
    Object.assign(this, { playing: false, animating: false, camera: null });
    this.lastBeat = 2 * this.frames.fold.length - 1;
    this.reducedMotion = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.getElement(".legend").insertAdjacentHTML("beforeend", renderIntervalLegend(this.points));
    this.getElement(".name").textContent = `Actual: ${this.name}`;
    this.getElement("select").value = this.lastBeat > 200 ? "2" : "1";
    this.getElement("input").max = this.lastBeat;
    this.getElement("input").oninput = (event) => this.jump(+event.target.value);
    this.getElement(".back").onclick = () => this.jump(this.phase - 1);
    this.getElement(".next").onclick = () => this.jump(this.whole ? 0 : this.phase + 1);
    this.getElement(".all").onclick = () => this.showSummary();
    // Reports stored at version 1 have no running scores to draw.
    this.getElement(".all").hidden = !this.frames.running || this.lastBeat < 2;
    this.getElement(".play").onclick = () => this.setPlaying(!this.playing);
    if (this.getElement(".all").hidden) this.jump(1);
    else this.showSummary();
    new ResizeObserver(() => this.draw()).observe(root);
  }

  get whole() {
    return this.root.classList.contains("whole");
  }

  // The initial view shows the score over all folds, because the score of a single fold is noisy.
  showSummary() {
    this.jump(this.lastBeat);
    this.root.classList.add("whole");
    this.setScoreLabels("in all");
    this.getElement(".fold").textContent = "The whole test:";
    this.getElement(".origin").textContent = `${whole(this.folds)} rounds`;
    this.getElement(".beat").textContent = "Press Play to watch them one by one";
  }

  jump(phase) {
    this.setPlaying(false);
    this.showPhase(phase);
  }

  setPlaying(playing) {
    this.playing = playing;
    this.getElement(".play").innerHTML = playing ? PAUSE_LABEL : PLAY_LABEL;
    if (!playing) return;
    this.phaseElapsedMs = PHASE_DURATION_MS / 2;
    this.showPhase(this.phase === this.lastBeat ? 0 : this.phase);
  }

  showPhase(phase) {
    const { frames, points } = this;
    this.phase = clamp(phase, 0, this.lastBeat);
    this.setFrame(this.phase >> 1, this.phase % 2 === 1);
    this.root.classList.remove("whole");
    this.setScoreLabels("so far");
    const scoredFrame = this.actualsVisible ? this.frame : this.frame - 1;
    const origin = timeLabel(frames.origin[this.frame], this.precision);
    const failed = Number.isNaN(points.forecast[this.startRow]);
    let statusText = this.actualsVisible ? "Here is what happened" : "The forecast is made";
    if (this.startRow === this.endRow) statusText = "No value to score here";
    this.root.dataset.beat = this.getElement("input").value = this.phase;
    this.getElement("input").ariaValueText = `${origin}: ${statusText}`;
    this.getElement(".fold").textContent = `Forecast ${whole(frames.fold[this.frame])} of ${whole(this.folds)}, made on`;
    this.getElement(".origin").textContent = origin;
    this.getElement(".beat").textContent = failed && this.startRow < this.endRow ? "The model failed here" : statusText;
    this.showScores(scoredFrame);
    this.root.querySelectorAll(".legend i").forEach((label, level) => {
      const coverage = frames.coverage[scoredFrame]?.[level];
      label.textContent = coverage === undefined ? "" : ` (held ${coverage}% so far)`;
    });
    this.goal = this.computeViewport();
    this.camera ??= this.goal;
    this.startAnimation();
  }

  startAnimation() {
    if (this.animating) return;
    this.animating = true;
    let previousTime = performance.now();
    const onAnimationFrame = (now) => {
      const elapsed = clamp(now - previousTime, 0, 100);
      const speed = +this.getElement("select").value;
      previousTime = now;
      if (this.playing) this.advancePlayback(elapsed * speed);
      const moving = this.easeViewport(1 - Math.exp((-elapsed * Math.max(speed, 1)) / 140));
      this.draw();
      this.animating = this.root.isConnected && (this.playing || moving);
      if (this.animating) requestAnimationFrame(onAnimationFrame);
    };
    requestAnimationFrame(onAnimationFrame);
  }

  advancePlayback(milliseconds) {
    this.phaseElapsedMs += milliseconds;
    if (this.phaseElapsedMs < PHASE_DURATION_MS) return;
    this.showPhase(this.phase + Math.floor(this.phaseElapsedMs / PHASE_DURATION_MS));
    this.phaseElapsedMs %= PHASE_DURATION_MS;
    if (this.phase === this.lastBeat) this.setPlaying(false);
  }

  // Interpolate the viewport towards `goal`, or set it directly if it is distant. Return whether it is still moving.
  easeViewport(fraction) {
    const spans = [0, 0, 2, 2].map((low) => this.goal[low + 1] - this.goal[low]);
    const distances = this.goal.map((value, index) => Math.abs(value - this.camera[index]) / spans[index]);
    const moving = !this.reducedMotion && distances[1] < 0.6 && Math.max(...distances) > 0.001;
    this.camera = this.goal.map((value, index) => (moving ? value + (this.camera[index] - value) * (1 - fraction) : value));
    return moving;
  }

  draw() {
    if (!this.root.clientWidth) return;
    if (this.whole) this.drawRunningScores();
    else this.drawView();
    this.drawOverview();
  }

  drawRunningScores() {
    const { origin, running } = this.frames;
    const svg = this.getElement(".view");
    // Exclude the first 10% from the y domain, because cumulative scores of few folds vary widely.
    const stableScores = Object.values(running).flatMap((scores) => scores.slice(Math.floor(scores.length / 10)));
    const yDomain = [0, 1.15 * paddedRange(stableScores)[1]];
    const plot = new Plot(svg, [origin[0], origin.at(-1)], yDomain, this.precision, { open: this.open });
    svg.innerHTML =
      plot.axes() +
      plot.clipped(
        plot.line("baseline", origin, running.baseline),
        plot.line("forecast thick", origin, running.forecast),
        `<text class="about" x="${plot.left + 8}" y="${plot.bottom}" dy="-.6em"></text>`,
      );
    svg.querySelector(".about").textContent = `${this.scoreName} up to each date. Lower is better.`;
  }

  renderBackground(plot, lastVisibleX) {
    const origin = this.frames.origin[this.frame];
    const renderLabel = (x, content) => `<text x="${x - 8}" y="${plot.top}" dy="1.3em" text-anchor="end">${content}</text>`;
    return [
      plot.shade("training", this.frames.start[this.frame], origin),
      plot.shade("veil", lastVisibleX, plot.x1),
      renderLabel(plot.x(origin), "Training"),
      plot.right - plot.x(lastVisibleX) > 5 * plot.em ? renderLabel(plot.right, "Future") : "",
      plot.rule("now", origin),
    ];
  }

  // Return the row range of earlier forecasts within the viewport, excluding overlapping holdouts.
  getEarlierPointRange(left) {
    const { x } = this.points;
    let from = this.startRow;
    while (from > 0 && x[from - 1] >= left && !(x[from - 1] >= x[from])) from--;
    return [from, this.startRow];
  }

  drawOverview() {
    const { x, y } = this.overview;
    const svg = this.getElement(".overview");
    const plot = new Plot(svg, [x[0], x.at(-1)], paddedRange(y), this.precision, { left: 1, right: 1, top: 1, open: this.open });
    const origin = this.frames.origin[this.frame];
    const renderKey = `${this.frame} ${plot.right}`;
    if (renderKey === this.overviewRenderKey) return;
    this.overviewRenderKey = renderKey;
    plot.ticks = [];
    const visibleCount = countUpTo(x, origin);
    svg.innerHTML =
      plot.axes() +
      plot.clipped(
        plot.shade("training strong", this.frames.start[this.frame], origin),
        plot.shade("veil", origin, plot.x1),
        plot.line("actual thin", x, y, 0, visibleCount),
        plot.line("veil thin", x, y, visibleCount - 1),
        plot.rule("now", origin),
      );
  }
}
