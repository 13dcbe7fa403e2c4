// Forms that keep the page's place and drafts, results as you type, and keys. Every page works without this.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const TYPING_PAUSE = 160; // milliseconds
const FETCHED = { "X-Jamwai-Fetch": "1" };

const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token"); // it is in a cookie now, and should not end up in a bookmark
  history.replaceState(null, "", address);
}

async function ask(url, body) {
  return fetch(url, { method: body ? "POST" : "GET", body, headers: FETCHED }).catch(() => null);
}

// Returns the children of a part of the page in a response, or the reason why there is none.
async function partOf(response, selector) {
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  const part = page.querySelector(selector) ?? page.querySelector("[role=alert]");
  return part ? [...part.childNodes] : [document.body.dataset.lockedOut];
}

// The place and the drafts: the page that follows an action takes up where this one was.
const typedFields = (form) => all("textarea, select, input:not([type=hidden], [type=checkbox])", form);
const initial = (field) => field.defaultValue ?? (all("option[selected]", field)[0] ?? field.options[0])?.value;

function keepPlace(sent) {
  const drafts = {};
  for (const form of all("[data-draft]").filter((form) => form !== sent)) {
    const edited = typedFields(form).filter((field) => field.value !== initial(field));
    drafts[form.dataset.draft] = {
      version: form.elements.version?.value,
      fields: edited.map((field) => [field.name, field.value, initial(field)]),
    };
  }
  const open = all("details").map((details) => details.open);
  const card = all("[data-card]").indexOf(sent.closest("[data-card]"));
  sessionStorage.place = JSON.stringify({ path: location.pathname, scroll: scrollY, card, open, drafts });
}

function takeUpPlace() {
  const place = JSON.parse(sessionStorage.place ?? "{}");
  const cards = all("[data-card]");
  sessionStorage.removeItem("place");
  if (place.path !== location.pathname) return cards[0]?.focus({ preventScroll: true });
  for (const form of all("[data-draft]")) {
    const draft = place.drafts[form.dataset.draft];
    for (const [name, value, before] of draft?.fields ?? []) {
      const field = form.elements[name];
      // If the stored text has changed meanwhile, saving the draft has to be refused.
      if (initial(field) !== before && draft.version) form.elements.version.value = draft.version;
      field.value = value;
    }
  }
  const folds = all("details");
  if (folds.length === place.open.length) folds.forEach((details, number) => (details.open = place.open[number]));
  scrollTo(0, place.scroll);
  cards[Math.min(Math.max(place.card, 0), cards.length - 1)]?.focus({ preventScroll: place.card < 0 });
}

// Actions. A refusal is shown in place, so that nothing that was typed is lost.
let sending = false;
addEventListener("pageshow", () => (sending = false));

async function act(form, body) {
  const response = await ask(form.getAttribute("action"), body);
  if (!response?.ok) {
    const problem = document.getElementById("problem");
    problem.firstElementChild.replaceChildren(...(await partOf(response, "main [role=alert]")));
    problem.hidden = false;
    document.getElementById("done")?.remove();
    return false;
  }
  const { question, goto } = await response.json();
  if (question) {
    body.set("agreed", question);
    return confirm(question) && act(form, body);
  }
  keepPlace(form);
  if (new URL(goto, location).pathname === location.pathname) location.replace(goto);
  else location.assign(goto);
  return true;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  sending = await act(form, new URLSearchParams(new FormData(form, event.submitter)));
});

for (const form of all("[data-submit-on-change]")) form.addEventListener("change", () => form.requestSubmit());
for (const button of all("[data-close]")) button.addEventListener("click", () => (button.closest(".toast").hidden = true));

// Results as you type. `data-live` names where to post the form; without that it filters this page.
function goLive(form) {
  let timer;
  let latest = 0;
  const refresh = async () => {
    const [number, fields] = [++latest, new URLSearchParams(new FormData(form))];
    const url = form.dataset.live || `${location.pathname}?${fields}`;
    const results = await partOf(await ask(url, form.dataset.live ? fields : undefined), "#results");
    if (number !== latest) return;
    document.getElementById("results").replaceChildren(...results);
    if (!form.dataset.live) history.replaceState(null, "", url);
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, TYPING_PAUSE);
  });
  if ((form.getAttribute("action") ?? "") === form.dataset.live) {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      refresh();
    });
  }
  if (form.dataset.live) refresh();
}

// What is typed in such a form is still there when the user comes back to it in this tab.
function remember(form) {
  const key = `typed:${location.pathname}`;
  if (!address.searchParams.has("q") && sessionStorage[key]) {
    const kept = new URLSearchParams(sessionStorage[key]);
    for (const field of typedFields(form)) field.value = kept.get(field.name) ?? field.value;
    for (const box of all("[type=checkbox]", form)) box.checked = kept.has(box.name);
  }
  const keep = () => (sessionStorage[key] = new URLSearchParams(new FormData(form)));
  form.addEventListener("input", keep);
  keep();
}

// A guard's form shows only the fields that its kind of rule takes.
function followRule(select) {
  const show = () => {
    for (const part of all("[data-rules]", select.form)) part.hidden = !part.dataset.rules.split(" ").includes(select.value);
  };
  select.addEventListener("change", show);
  show();
}

takeUpPlace();
all("select[name=rule]").forEach(followRule);
all("[data-remembered]").forEach(remember);
all("[data-live]").forEach(goLive);

// By the key's place, so that they also work with a Thai layout switched on.
document.addEventListener("keydown", (event) => {
  const cards = all("[data-card]");
  const card = document.activeElement.closest("[data-card]");
  if (event.key === "Escape") card?.focus();
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const moves = {
    Slash: document.querySelector("[type=search]"),
    KeyJ: cards[cards.indexOf(card) + 1],
    KeyK: cards[cards.indexOf(card) - 1],
    KeyE: card?.querySelector("textarea"),
  };
  const button = [card, document.querySelector("#done:not([hidden])")]
    .flatMap((part) => (part ? all("[data-key]", part) : []))
    .find((button) => button.dataset.key === event.code);
  if (moves[event.code] || button) event.preventDefault();
  moves[event.code]?.focus();
  if (!event.repeat) button?.click(); // a key that is held down judges one card, and not those that follow
});
