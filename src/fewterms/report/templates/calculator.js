// The what-if calculator. It runs the JavaScript export, and judges distance from the data as Model.far does.
const SLIDER_STEPS = 1000;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const brief = (value, digits = 6) =>
  (Math.abs(value) >= 1e7 ? Number(value.toPrecision(digits)).toExponential() : String(Number(value.toPrecision(digits))));

function categoryControl(field) {
  const menu = element("select", {}, ...field.levels.map((level) => new Option(level)));
  menu.selectedIndex = field.levels.indexOf(field.start);
  return { parts: [menu], read: () => field.levels[menu.selectedIndex] };
}

function numberControl(field) {
  const [to, from] = field.log ? [Math.log, Math.exp] : [Number, Number];
  const step = (to(field.high) - to(field.low)) / SLIDER_STEPS;
  const box = element("input", { type: "number", step: "any", value: field.start });
  const slider = element("input", { type: "range", max: SLIDER_STEPS, ariaLabel: field.label, tabIndex: -1 });
  box.oninput = () => (slider.value = (to(Math.max(box.valueAsNumber, field.low)) - to(field.low)) / step);
  slider.oninput = () => {
    const value = Number(from(to(field.low) + slider.value * step).toPrecision(field.digits));
    box.value = Math.min(Math.max(value, field.low), field.high);
  };
  box.oninput();
  const range = element("small", { className: "quiet" }, `${brief(field.low, field.digits)} to ${brief(field.high, field.digits)}`);
  return { parts: [box, slider, range], read: () => box.valueAsNumber };
}

const controls = calculator.fields.map((field) => {
  const { parts, read } = field.levels ? categoryControl(field) : numberControl(field);
  return { row: element("label", {}, element("span", {}, field.label), ...parts), read };
});

function isNear(formula, values) {
  const axes = formula.axes.map((index) => calculator.regions[formula.region][index]);
  const holds = (axis, box) => {
    const value = axis.level === null ? values[axis.field] : Number(values[axis.field] === axis.level);
    return axis.lows[box] <= value && value < axis.highs[box];
  };
  return axes.length === 0 || axes[0].lows.some((_, box) => axes.every((axis) => holds(axis, box)));
}

function answer(index) {
  const { fields } = calculator;
  const formula = calculator.formulas[index];
  const values = controls.map((control) => control.read());
  const names = (places) => places.map((place) => fields[place].label).join(" and ");
  const empty = formula.fields.filter((place) => Number.isNaN(values[place]));
  const beyond = formula.fields.filter((place) => values[place] < fields[place].low || values[place] > fields[place].high);
  controls.forEach(({ row }, place) => {
    row.hidden = !formula.fields.includes(place);
    row.classList.toggle("beyond", beyond.includes(place));
  });
  if (empty.length) return [NaN, "undefined", `Enter a number for ${names(empty)}.`];
  const value = predictors[index](...formula.fields.map((place) => (fields[place].numeric ? Number : String)(values[place])));
  if (!Number.isFinite(value)) return [NaN, "undefined", "The formula is undefined here."];
  if (beyond.length) return [value, "beyond", `Outside the data: no row has such a value of ${names(beyond)}.`];
  if (!isNear(formula, values)) return [value, "far", "Far from the data: each value is in range, but no row is near this combination."];
  return [value, "near", "Within the data."];
}

function calculate(index) {
  const [value, state, message] = answer(index);
  const panel = document.getElementById("answer");
  Object.assign(panel.dataset, { value, state });
  panel.querySelector("output").textContent = Number.isNaN(value) ? "–" : brief(value);
  panel.querySelector("p").textContent = message;
}

document.getElementById("fields").append(...controls.map(({ row }) => row));

let current;

function show(index) {
  current = index;
  select("show", "formula", String(index));
  calculate(index);
  const button = document.querySelector("nav [aria-pressed=true]");
  if (button && !button.matches(":hover")) button.parentNode.scrollLeft = button.offsetLeft - button.parentNode.clientWidth / 2;
}

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.show) return;
  const before = target.getBoundingClientRect().top;
  show(Number(target.dataset.show));
  // The formula above the front changes height; the point stays under the pointer.
  if (target.matches("circle")) scrollBy(0, target.getBoundingClientRect().top - before);
});
document.getElementById("fields").addEventListener("input", () => calculate(current));
show(chosen);
