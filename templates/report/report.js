"use strict";

const form = document.getElementById("filters");
const all = (selector) => [...document.querySelectorAll(selector)];
const items = all("[data-status]");
const groups = all("[data-group]");
const MOST_TO_UNFOLD = 100;

const texts = new Map();
function textOf(item) {
  if (!texts.has(item)) {
    const message = item.closest(".advice")?.querySelector(".message").textContent ?? "";
    const { path, rules } = item.dataset;
    texts.set(item, [path, rules, message, item.textContent].join("\n").toLowerCase());
  }
  return texts.get(item);
}

// Opens folds, and returns the function that closes them again.
function unfold(folds) {
  const closed = folds.filter((fold) => fold.matches("details:not([open])"));
  closed.forEach((fold) => (fold.open = true));
  return () => closed.forEach((fold) => (fold.open = false));
}

let refoldMatches = () => {};
function applyFilters() {
  const { status, rule, path, text } = Object.fromEntries(new FormData(form));
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const active = Boolean(status || rule || path || words.length);
  for (const item of items) {
    item.hidden = !(
      (!status || item.dataset.status === status) &&
      (!rule || item.dataset.rules.split(" ").includes(rule)) &&
      item.dataset.path.toLowerCase().includes(path.trim().toLowerCase()) &&
      words.every((word) => textOf(item).includes(word))
    );
  }
  for (const group of groups) {
    group.hidden = active && !group.querySelector("[data-status]:not([hidden])");
  }
  all("[data-unfiltered]").forEach((section) => (section.hidden = active));

  const shown = items.filter((item) => !item.hidden).length;
  form.elements.matches.value = active ? `${shown} of ${items.length}` : "";
  document.getElementById("no-match").hidden = !active || shown > 0;
  refoldMatches();
  const worthUnfolding = active && shown <= MOST_TO_UNFOLD;
  refoldMatches = unfold(worthUnfolding ? groups.filter((group) => !group.hidden) : []);
}

function clearFilters() {
  for (const name of ["status", "rule", "path", "text"]) form.elements[name].value = "";
  applyFilters();
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", applyFilters);
  form.addEventListener("reset", clearFilters);
  form.addEventListener("submit", (event) => event.preventDefault());

  let refoldAll = null;
  form.elements.unfold.addEventListener("click", ({ target }) => {
    refoldAll?.();
    refoldAll = refoldAll ? null : unfold(all("details"));
    target.textContent = refoldAll ? "Fold again" : "Unfold all";
  });

  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input, select")) {
      event.preventDefault();
      form.elements.text.focus();
    }
  });

  // A link must work even if its target is filtered out or folded.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    const target = link && document.getElementById(link.hash.slice(1));
    if (target?.closest("[hidden]")) clearFilters();
    if (target?.matches("summary")) target.parentElement.open = true;
  });
}

// Paper cannot be unfolded. Support files, routine changes and the log would fill hundreds of pages.
window.addEventListener("beforeprint", () => {
  const refold = unfold(all(":is(#left, #notes, #fixed, .chart) details"));
  window.addEventListener("afterprint", refold, { once: true });
});
