// A small SVG time chart, for charts that handle dragging or animation on the client.
// Only numbers go into markup; any text from the user's file is set with textContent.

const DAY = 864e5;
const FIRST_MONDAY = 4 * DAY;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const getIntervalLevels = (points) => Object.keys(points).filter((name) => name.startsWith("low")).map((name) => Number(name.slice(3)));
const renderIntervalLegend = (points) =>
  getIntervalLevels(points).map((level, index) => `<span class="${index ? "wide" : "narrow"}">${level}% range<i></i></span>`).join("");

// Recursively decode every array that `pack_values` in browser.py encoded.
function unpack(value) {
  if (!value || typeof value !== "object" || Array.isArray(value)) return value;
  if (value.multiples) return value.multiples.map((multiple) => (multiple === null ? NaN : value.base + multiple * value.unit));
  return Object.fromEntries(Object.entries(value).map(([key, nested]) => [key, unpack(nested)]));
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

function countUpTo(sorted, limit) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

function paddedRange(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  if (low > high) return [0, 1];
  const margin = (high - low) * 0.1 || Math.abs(high) * 0.1 || 1;
  return [low - margin, high + margin];
}

function whole(value) {
  return value.toLocaleString("en");
}

// Timestamps are local times encoded as UTC, so labels do not depend on the time zone of the browser.
function timeLabel(x, precision) {
  if (precision === "step") return `step ${whole(x)}`;
  const date = new Date(x);
  const year = date.getUTCFullYear();
  if (precision === "year") return `${year}`;
  if (precision === "quarter") return `${year} Q${Math.floor(date.getUTCMonth() / 3) + 1}`;
  const month = `${MONTHS[date.getUTCMonth()]} ${year}`;
  if (precision === "month") return month;
  const clock = date.toISOString().slice(11, { day: 11, minute: 16, second: 19 }[precision]);
  return `${date.getUTCDate()} ${month} ${clock}`.trim();
}

function listMultiples(low, high, step, offset = 0) {
  const first = Math.ceil((low - offset) / step);
  const count = clamp(Math.floor((high - offset) / step) - first + 1, 0, 50);
  return Array.from({ length: count }, (_, index) => (first + index) * step + offset);
}

function computeTickStep(minStep) {
  const power = 10 ** Math.floor(Math.log10(minStep));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= minStep * 0.999);
}

function computeNumberTicks(low, high, count, minStep = 0) {
  const step = Math.max(computeTickStep((high - low) / count), minStep);
  const magnitude = Math.max(Math.abs(low), Math.abs(high));
  const digits = clamp(Math.floor(Math.log10(magnitude)) - Math.floor(Math.log10(step)) + 1, 1, 15);
  const notation = magnitude >= 1e5 && digits <= 4 ? "compact" : "standard";
  const format = new Intl.NumberFormat("en", { notation, maximumSignificantDigits: digits });
  const values = listMultiples(low, high, step);
  // A scale needs at least two ticks.
  if (values.length < 2 && count < 8) return computeNumberTicks(low, high, count + 1, minStep);
  return values.map((value) => [value, format.format(value + 0)]);
}

function computeTimeTicks(low, high, count, precision) {
  if (precision === "step") return computeNumberTicks(low, high, count, 1);
  const minStep = Math.max((high - low) / count, { year: 365, quarter: 90, month: 30, day: 1 }[precision] * DAY || 0);
  const minutes = [1 / 6, 1, 5, 15, 30, 60, 180, 360, 720, 1440, 2880, 10080, 20160].find((candidate) => candidate * 6e4 >= minStep);
  if (minutes) {
    return listMultiples(low, high, minutes * 6e4, FIRST_MONDAY).map((x) => {
      const date = new Date(x);
      const clock = date.toISOString().slice(11, minutes < 1 ? 19 : 16);
      return [x, x % DAY ? clock : `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`];
    });
  }
  const month = 30.437 * DAY;
  const step = [1, 2, 3, 6].find((candidate) => candidate * month >= minStep) ?? 12 * Math.max(computeTickStep(minStep / month / 12), 1);
  return listMultiples(low / month - 1, high / month + 1, step, -1970 * 12)
    .map((index) => Date.UTC(1970, index))
    .filter((x) => x >= low && x <= high)
    .map((x) => [x, timeLabel(x, step < 12 ? "month" : "year")]);
}

// Map a timestamp to cumulative open time, so that closed days and hours take no space on the axis.
function toOpenTime(x, open) {
  if (!open.length) return x;
  const weeks = Math.floor((x - FIRST_MONDAY) / (7 * DAY));
  const weekOffset = x - FIRST_MONDAY - weeks * 7 * DAY;
  return open.reduce((sum, [start, end]) => sum + weeks * (end - start) + clamp(weekOffset, start, end) - start, 0);
}

// The scales for one render of an <svg>, with methods that return the markup of its marks.
class Plot {
  constructor(svg, [x0, x1], [y0, y1], precision, { open = [], ...margin } = {}) {
    Object.assign(this, { svg, x0, x1, y0, y1, precision, open });
    [this.openStart, this.openEnd] = [x0, x1].map((x) => toOpenTime(x, open));
    const { width, height } = svg.getBoundingClientRect();
    this.width = width;
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.em = parseFloat(getComputedStyle(svg).fontSize) || 12;
    this.bottom = height - (margin.bottom ?? 2 * this.em);
    this.ticks = computeNumberTicks(y0, y1, Math.max(this.bottom / (4.5 * this.em), 2));
    const maxLabelLength = Math.max(4, ...this.ticks.map(([, text]) => text.length));
    this.left = margin.left ?? 8 + 0.58 * this.em * maxLabelLength;
    this.right = width - (margin.right ?? 10);
    this.top = margin.top ?? 6;
  }

  x(value) {
    return +(this.left + ((toOpenTime(value, this.open) - this.openStart) / (this.openEnd - this.openStart)) * (this.right - this.left)).toFixed(1);
  }

  y(value) {
    const pixel = this.bottom - ((value - this.y0) / (this.y1 - this.y0)) * (this.bottom - this.top);
    return +clamp(pixel, -1e5, 1e5).toFixed(1);
  }

  // Invert x() by bisection, because closed hours make it piecewise constant.
  xAt(clientX) {
    const pixel = clientX - this.svg.getBoundingClientRect().left;
    let [low, high] = [this.x0, this.x1];
    for (let iteration = 0; iteration < 40; iteration++) {
      const middle = (low + high) / 2;
      if (this.x(middle) < pixel) low = middle;
      else high = middle;
    }
    return high;
  }

  yAt(clientY) {
    const pixel = clientY - this.svg.getBoundingClientRect().top;
    return this.y0 + ((this.bottom - pixel) / (this.bottom - this.top)) * (this.y1 - this.y0);
  }

  axes() {
    return this.renderValueAxis() + this.renderTimeAxis();
  }

  renderValueAxis() {
    const renderTick = ([value, text]) =>
      `<path class="grid" d="M${this.left},${this.y(value)}H${this.right}"/>` +
      `<text x="${this.left - 6}" y="${this.y(value)}" dy=".33em" text-anchor="end">${text}</text>`;
    return this.ticks.map(renderTick).join("");
  }

  renderTimeAxis() {
    const count = Math.max((this.right - this.left) / (5.5 * this.em), 2);
    const labels = computeTimeTicks(this.x0, this.x1, count, this.open.length && this.x1 - this.x0 > DAY ? "day" : this.precision)
      .filter(([x], index, ticks) => !ticks[index + 1] || this.x(ticks[index + 1][0]) - this.x(x) > 3 * this.em)
      .filter(([x, text]) => Math.min(this.x(x), this.width - this.x(x)) > 0.26 * this.em * text.length)
      .map(([x, text]) => `<text x="${this.x(x)}" y="${this.bottom}" dy="1.4em" text-anchor="middle">${text}</text>`);
    return labels.join("");
  }

  // A missing value breaks the line; the round line cap renders an isolated value as a dot.
  line(role, xs, ys, first = 0, end = xs.length) {
    let [path, inSegment] = ["", false];
    for (let index = Math.max(first, 0); index < Math.min(end, xs.length); index++) {
      const isPresent = !Number.isNaN(ys[index]);
      const point = isPresent && `${this.x(xs[index])},${this.y(ys[index])}`;
      if (isPresent) path += inSegment ? `L${point}` : `M${point}h0`;
      inSegment = isPresent;
    }
    return `<path class="line ${role}" d="${path}"/>`;
  }

  marks(role, first, end, getPath) {
    const paths = Array.from({ length: Math.max(end - first, 0) }, (_, index) => getPath(first + index));
    return `<path class="${role}" d="${paths.filter((path) => !path.includes("NaN")).join("")}"/>`;
  }

  dots(role, xs, ys, first, end) {
    return this.marks(`dots ${role}`, first, end, (index) => `M${this.x(xs[index])},${this.y(ys[index])}h0`);
  }

  // Render the prediction intervals of points[first..end) as bands, or as bars for a single point.
  renderIntervals(points, first, end) {
    const levels = getIntervalLevels(points);
    if (!levels.length) return "";
    const rows = Array.from({ length: end - first }, (_, index) => first + index);
    const validRows = rows.filter((row) => !Number.isNaN(points[`low${levels[0]}`][row]));
    const formatPoint = (ys, row) => `${this.x(points.x[row])},${this.y(ys[row])}`;
    return levels.map((level) => {
      const highs = validRows.map((row) => formatPoint(points[`high${level}`], row));
      const lows = validRows.map((row) => formatPoint(points[`low${level}`], row)).reverse();
      return validRows.length ? `<path class="range ${validRows.length === 1 ? "bar" : ""}" d="M${[...highs, ...lows].join("L")}"/>` : "";
    });
  }

  shade(role, from, to) {
    const [left, right] = [from, to].map((x) => clamp(this.x(x), this.left, this.right));
    return `<rect class="shade ${role}" x="${left}" width="${Math.max(right - left, 0)}" y="0" height="${this.bottom}"/>`;
  }

  rule(role, x) {
    return `<path class="rule ${role}" d="M${this.x(x)},${this.top}V${this.bottom}"/>`;
  }

  // A nested <svg> clips its children to the plotting area.
  clipped(...marks) {
    const [width, height] = [Math.max(this.right - this.left, 0), Math.max(this.bottom - this.top, 0)];
    const box = `x="${this.left}" y="${this.top}" width="${width}" height="${height}"`;
    return `<svg ${box} viewBox="${this.left} ${this.top} ${width} ${height}">${marks.flat().join("")}</svg>`;
  }
}
