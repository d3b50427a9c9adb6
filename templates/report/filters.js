// Hides what the filters leave out, and counts what remains.

const form = document.getElementById("filters");
const FILTERS = ["text", "path", "status", "rule"];
const MOST_TO_UNFOLD = 100;
const items = all("[data-path]");
const groups = all("[data-group]");

const chosenFilters = () => FILTERS.map((name) => [name, form.elements[name].value]);

const LINE_AFTER_PATH = /((:\d+)+:?|, cell \d+(, line \d+)?)$/;
const FROM_OUTSIDE = /^([/\\~]|\.\.[/\\]|[a-z]:)/;

// The ways to read a typed path as one from the project's folder, the likeliest first.
function readings(text, parts) {
  const project = form.elements.path.dataset.project.toLowerCase();
  const tails = parts.map((_, index) => parts.slice(index));
  const below = tails.filter(([first]) => first === project).map((tail) => tail.slice(1));
  if (!FROM_OUTSIDE.test(text)) return parts[0] === project ? [parts, below[0]] : [parts];
  // The reader's copy of the project may have another name.
  return below.length ? below : tails;
}

// A folder or file of the project is taken whole, and anything else as a part of a path.
function pathTest(typed) {
  const text = typed.trim().toLowerCase().replace(LINE_AFTER_PATH, "");
  const parts = text.split(/[/\\]/).filter((part) => part && part !== ".");
  for (const start of readings(text, parts)) {
    const folder = start.map((part) => `${part}/`).join("");
    const isInside = (item) => `${item.dataset.path.toLowerCase()}/`.startsWith(folder);
    if (items.some(isInside)) return isInside;
  }
  return (item) => item.dataset.path.toLowerCase().includes(parts.join("/"));
}

function filterItems({ path, status, rule }, query, explaining) {
  const isInPath = pathTest(path);
  for (const item of items) {
    const rules = item.dataset.rules?.split(" ");
    const isFound = () =>
      rules && (rules.some((name) => explaining.includes(name)) || hasWords(textOf(item), query));
    item.hidden = !(
      isInPath(item) &&
      (!status || item.dataset.status === status) &&
      (!rule || rules?.includes(rule)) &&
      (!query || isFound())
    );
  }
  for (const fix of all("[data-fix]")) {
    fix.hidden = fix.parentElement.hidden || Boolean(rule && fix.dataset.fix !== rule);
  }
}

function recount() {
  for (const counter of all("[data-counts]")) {
    const { counts, one, many } = counter.dataset;
    const scope = counts.startsWith(":scope") ? counter.closest("[data-group]") : document;
    const number = all(`${counts}:not([hidden])`, scope).length;
    counter.firstChild.textContent = number.toLocaleString("en");
    if (one) counter.lastChild.textContent = ` ${number === 1 ? one : many}`;
  }
  for (const tally of all("[data-tally]")) {
    tally.hidden = tally.querySelector(".figure").textContent === "0";
  }
}

let refoldMatches = () => {};
let applied = "";
function applyFilters() {
  const filters = Object.fromEntries(chosenFilters());
  const query = plain(filters.text);
  const isActive = Object.values(filters).some((value) => value.trim());
  const explaining = showRulesThatExplain(query);
  filterItems(filters, query, explaining);
  for (const group of groups) group.hidden = !group.querySelector("[data-path]:not([hidden])");
  all("[data-unfiltered]").forEach((section) => (section.hidden = isActive));
  const isInSmokeRun = searchSmokeRun(query) && Boolean(query);
  all("#smoke").forEach((section) => (section.hidden = isActive && !isInSmokeRun));
  recount();

  const shown = all("[data-status]:not([hidden])").length;
  form.elements.matches.value = isActive ? `${shown} of ${all("[data-status]").length}` : "";
  document.getElementById("counts-are-filtered").hidden = !isActive;
  document.getElementById("no-match").hidden = Boolean(
    !isActive || document.querySelector("main > :not([hidden], #no-match)"),
  );
  // Following a link applies the same filters again, and must leave the reader's folds alone.
  if (applied !== JSON.stringify(filters)) {
    applied = JSON.stringify(filters);
    refoldMatches();
    const folds = [...groups, ...all("#log")].filter((fold) => !fold.closest("[hidden], #versions"));
    refoldMatches = unfold(isActive && shown <= MOST_TO_UNFOLD ? folds : []);
  }
}
