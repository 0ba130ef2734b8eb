// Drag the cutoff on the chart or with the slider. The browser redraws, and notifies the server on release.

const CUTOFF_TEMPLATE = `
  <div class="cards">
    <div class="card training"><span class="quiet">Training</span><b></b><span class="quiet share"></span></div>
    <div class="card when"><span class="quiet">Training ends</span><b></b></div>
    <div class="card test"><span class="quiet">Test</span><b></b><span class="quiet share"></span></div>
  </div>
  <div class="quiet name"></div>
  <svg class="chart" role="img" aria-label="The series, split into training and test parts"></svg>
  <input type="range" min="0" aria-label="Cutoff">`;

class CutoffChart {
  constructor(root) {
    root.innerHTML = CUTOFF_TEMPLATE;
    root.className = "hindcast cutoff";
    this.select = (selector) => root.querySelector(selector);
    const [svg, slider] = [this.select("svg"), this.select("input")];
    svg.onpointerdown = (event) => {
      svg.setPointerCapture(event.pointerId);
      this.dragTo(event);
    };
    svg.onpointermove = (event) => svg.hasPointerCapture(event.pointerId) && this.dragTo(event);
    svg.onpointerup = () => this.release();
    // The touch was a scroll gesture.
    svg.onpointercancel = () => {
      this.moveTo(this.reportedIndex);
      this.isDragging = false;
    };
    slider.oninput = () => this.moveTo(+slider.value);
    // A held arrow key is one drag.
    slider.onkeydown = () => {
      this.isKeyDown = true;
    };
    slider.onchange = () => this.isKeyDown || this.release();
    slider.onkeyup = slider.onpointerup = slider.onblur = () => this.release();
    new ResizeObserver(() => this.draw()).observe(root);
  }

  update(packed, onRelease) {
    const data = unpack(packed);
    const trainingCount = this.data?.counts[this.index];
    // The server's data is stale until it acknowledges the latest move.
    const isStale = this.serial > data.acknowledged;
    this.index = this.isDragging || isStale ? Math.max(countUpTo(data.counts, trainingCount) - 1, 0) : data.at;
    Object.assign(this, { data, onRelease, reportedIndex: isStale && !this.isDragging ? this.index : data.at });
    this.select("input").max = data.counts.length - 1;
    this.select(".name").textContent = data.name;
    this.draw();
  }

  dragTo(event) {
    const { stops } = this.data;
    const x = this.plot.xAt(event.clientX);
    const before = Math.max(countUpTo(stops, x) - 1, 0);
    this.moveTo(stops[before + 1] - x < x - stops[before] ? before + 1 : before);
  }

  moveTo(index) {
    Object.assign(this, { index, isDragging: true });
    this.draw();
  }

  release() {
    this.isDragging = this.isKeyDown = false;
    if (this.index === this.reportedIndex) return;
    this.reportedIndex = this.index;
    this.serial = Date.now();
    this.onRelease({ count: this.data.total - this.data.counts[this.index], serial: this.serial });
  }

  draw() {
    const { line, stops, counts, total, precision } = this.data;
    const [svg, slider, cutoff, trainingCount] = [this.select("svg"), this.select("input"), stops[this.index], counts[this.index]];
    const share = Math.round((100 * trainingCount) / total);
    for (const [role, count, percent] of [["training", trainingCount, share], ["test", total - trainingCount, 100 - share]]) {
      this.select(`.card.${role} b`).textContent = `${whole(count)} value${count === 1 ? "" : "s"}`;
      this.select(`.card.${role} .share`).textContent = `${percent}%`;
    }
    this.select(".when b").textContent = slider.ariaValueText = timeLabel(cutoff, precision);
    slider.value = this.index;
    if (!svg.clientWidth) return;

    const plot = (this.plot = new Plot(svg, [line.x[0], line.x.at(-1)], paddedRange(line.y), precision, { open: this.data.open }));
    const [split, weight] = [countUpTo(line.x, cutoff), line.x.length > 400 ? "thin" : ""];
    const showMarkers = line.x.length <= 100;
    const [x, y] = [plot.x(cutoff), plot.top + 14];
    svg.innerHTML =
      plot.axes() +
      plot.clipped(
        plot.shade("training", plot.x0, cutoff),
        plot.shade("test", cutoff, plot.x1),
        plot.line(`test ${weight}`, line.x, line.y, split - 1),
        plot.line(`training ${weight}`, line.x, line.y, 0, split),
        showMarkers ? plot.dots("training", line.x, line.y, 0, split) + plot.dots("test", line.x, line.y, split, line.x.length) : "",
      ) +
      plot.rule("handle", cutoff) +
      `<g class="grip" transform="translate(${x},${y})"><rect x="-17" y="-14" width="34" height="28" rx="14"/>` +
      `<path d="M-4-5l-6 5 6 5zM4-5l6 5-6 5z"/></g>`;
    slider.style.marginLeft = `${plot.left - 8}px`;
    slider.style.width = `${plot.x(stops.at(-1)) - plot.left + 16}px`;
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("#root");
  root.cutoff ??= new CutoffChart(root);
  root.cutoff.update(data, (event) => setTriggerValue("released", event));
}
