// A forecast drawn by hand. The page has no actual values until the drawing is submitted.

const SKETCH_TEMPLATE = `
  <div class="legend quiet">
    <span class="actual name"></span><span class="yours">You</span>
    <span class="forecast revealed">Auto</span><span class="baseline revealed">Baseline</span>
  </div>
  <svg class="chart" tabindex="0" role="application"
    aria-label="Draw your forecast. Left and right pick a step, up and down move it, and Enter hands it in."></svg>
  <div class="controls"><button class="go"></button><span class="quiet status" aria-live="polite"></span></div>`;
const REVEAL_DURATION_MS = 1400;

class Sketch {
  constructor(root) {
    root.innerHTML = SKETCH_TEMPLATE;
    root.className = "hindcast sketch";
    this.select = (selector) => root.querySelector(selector);
    const svg = (this.svg = this.select("svg"));
    svg.onpointerdown = (event) => {
      svg.setPointerCapture(event.pointerId);
      this.handlePointer(event, true);
    };
    svg.onpointermove = (event) => svg.hasPointerCapture(event.pointerId) && this.handlePointer(event, false);
    // Otherwise a quick stroke starts a fling, and the next tap only cancels it.
    svg.addEventListener("touchmove", (event) => this.data.revealed || event.preventDefault(), { passive: false });
    svg.onkeydown = (event) => this.handleKeyDown(event);
    this.select(".go").onclick = () => this.submit();
    new ResizeObserver(() => this.draw()).observe(root);
  }

  update(packed, onSubmit) {
    this.onSubmit = onSubmit;
    if (packed.stage === this.data?.stage) return;
    const data = (this.data = unpack(packed));
    const last = data.history.y.findLast((value) => !Number.isNaN(value));
    this.values = data.revealed?.yours ?? data.x.map(() => last);
    [this.step, this.lastDrawnStep] = [0, -1];
    const [low, high] = paddedRange(data.history.y);
    const margin = 0.3 * (high - low);
    const revealedValues = Object.values(data.revealed ?? {}).flat().filter((value) => !Number.isNaN(value));
    this.yRange = [Math.min(low - margin, ...revealedValues), Math.max(high + margin, ...revealedValues)];
    this.select(".name").textContent = `Actual: ${data.name}`;
    this.select(".go").textContent = data.action;
    this.select(".status").textContent = data.revealed ? "" : "Draw across the shaded part, or use the arrow keys.";
    this.svg.classList.toggle("drawing", !data.revealed);
    for (const label of this.select(".legend").querySelectorAll(".revealed")) label.hidden = !data.revealed;
    this.revealedAt = matchMedia("(prefers-reduced-motion: reduce)").matches ? -Infinity : performance.now();
    this.draw();
  }

  submit() {
    this.onSubmit({ stage: this.data.stage, values: this.data.revealed ? null : this.values });
    if (this.data.revealed) this.svg.focus({ preventScroll: true });
  }

  handlePointer(event, isStrokeStart) {
    if (this.data.revealed) return;
    const box = this.svg.getBoundingClientRect();
    const distances = this.data.x.map((x) => Math.abs(this.plot.x(x) - event.clientX + box.left));
    const step = distances.indexOf(Math.min(...distances));
    const [from, startValue, value] = [isStrokeStart ? step : this.step, this.values[this.step], this.plot.yAt(event.clientY)];
    // A quick stroke skips steps.
    for (let index = Math.min(from, step) + 1; index < Math.max(from, step); index++) {
      this.values[index] = startValue + ((value - startValue) * (index - from)) / (step - from);
    }
    this.setValue(step, value);
  }

  handleKeyDown(event) {
    const [stepDelta, valueDelta] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key] ?? [];
    if (event.key === "Enter") return this.submit();
    if (stepDelta === undefined || this.data.revealed) return;
    event.preventDefault();
    const step = clamp(this.step + stepDelta, 0, this.values.length - 1);
    this.setValue(step, this.values[step] + (valueDelta * (this.yRange[1] - this.yRange[0])) / 40);
    const value = this.values[step].toLocaleString("en", { maximumSignificantDigits: 4 });
    this.select(".status").textContent = `${timeLabel(this.data.x[step], this.data.precision)}: ${value}`;
  }

  // Steps that have not been drawn yet follow the latest one that has.
  setValue(step, value) {
    this.values.fill(clamp(value, ...this.yRange), step, step >= this.lastDrawnStep ? undefined : step + 1);
    [this.step, this.lastDrawnStep] = [step, Math.max(step, this.lastDrawnStep)];
    this.draw();
  }

  draw() {
    if (!this.svg.clientWidth || !this.data) return;
    const { history, x, revealed, precision, open } = this.data;
    const origin = history.x.at(-1);
    const plot = (this.plot = new Plot(this.svg, [history.x[0], x.at(-1) + (x[0] - origin) / 2], this.yRange, precision, { open }));
    const progress = revealed ? clamp((performance.now() - this.revealedAt) / REVEAL_DURATION_MS, 0, 1) : 0;
    const visibleCount = Math.ceil(progress * x.length);
    const renderError = (step) => `M${plot.x(x[step])},${plot.y(this.values[step])}V${plot.y(revealed.actual[step])}`;
    const renderRevealed = () => [
      plot.line("baseline", x, revealed.baseline, 0, visibleCount),
      plot.line("forecast", x, revealed.auto, 0, visibleCount),
      plot.marks("miss", 0, visibleCount, renderError),
      plot.line("actual", [origin, ...x], [history.y.at(-1), ...revealed.actual], 0, visibleCount + 1),
      plot.dots("actual", x, revealed.actual, 0, visibleCount),
    ];
    this.svg.innerHTML =
      plot.axes() +
      plot.clipped(
        plot.shade("veil", visibleCount ? x[visibleCount - 1] : origin, progress < 1 ? plot.x1 : origin),
        revealed ? "" : `<text x="${plot.right - 8}" y="${plot.top}" dy="1.3em" text-anchor="end">Draw here</text>`,
        plot.rule("end", origin),
        plot.line("actual", history.x, history.y),
        plot.line("yours", x, this.values),
        plot.dots("yours", x, this.values, 0, x.length),
        revealed ? renderRevealed() : plot.dots("yours cursor", x, this.values, this.step, this.step + 1),
      );
    if (revealed && progress < 1) requestAnimationFrame(() => this.draw());
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("#root");
  root.sketch ??= new Sketch(root);
  root.sketch.update(data, (event) => setTriggerValue("submitted", event));
}
