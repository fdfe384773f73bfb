"use strict";
const filter = document.getElementById("filter");
const points = document.getElementById("points");
const main = document.querySelector("main");
const lanes = [...document.querySelectorAll("#lanes span")];
const steps = [...document.querySelectorAll("li")];

// Whole words only: "buffer 1" is not in "buffer 12".
function wholeWords(subject) {
  const literal = subject.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`(?<![\\p{L}\\p{N}])${literal}(?![\\p{L}\\p{N}])`, "iu");
}

function isShown(step, subjects) {
  if (step.classList.contains("point")) return points.checked;
  if (!step.classList.contains("detail") || subjects.length === 0) return true;
  const text = step.querySelector("span").textContent;
  return subjects.some((subject) => subject.test(text));
}

// A task with no step to show gives its room to the others.
function arrangeLanes(shown) {
  const busy = new Set(shown.map((step) => Number(step.dataset.lane)));
  const order = [...busy].sort((a, b) => a - b);
  lanes.forEach((lane, number) => (lane.hidden = !busy.has(number)));
  main.style.setProperty("--lanes", Math.max(order.length, 1));
  for (const step of shown) {
    step.style.setProperty("--lane", order.indexOf(Number(step.dataset.lane)));
  }
}

function update() {
  const subjects = filter.value.split(",").map((it) => it.trim()).filter(Boolean).map(wholeWords);
  for (const step of steps) step.hidden = !isShown(step, subjects);
  const shown = steps.filter((step) => !step.hidden);
  arrangeLanes(shown);
  document.getElementById("shown").textContent = `${shown.length} of ${steps.length} steps`;
  const failure = document.querySelector("li.failure") ?? shown.at(-1);
  failure?.querySelector("div").scrollIntoView({ block: "center", inline: "nearest" });
}

// Code that announces nothing has only its locks and atomics to speak for it.
points.checked = !steps.some((step) => step.classList.contains("detail"));
filter.addEventListener("input", update);
points.addEventListener("input", update);
update();
