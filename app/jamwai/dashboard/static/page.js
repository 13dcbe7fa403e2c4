// Search as you type, confirmations and keys. Every page works without this, but for the charts and the graph.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token"); // it is in a cookie now, and should not end up in a bookmark
  history.replaceState(null, "", address);
}

for (const form of document.querySelectorAll("[data-submit-on-change]")) {
  form.addEventListener("change", () => form.submit());
}

for (const form of document.querySelectorAll("[data-live]")) {
  let timer, latest;
  const refresh = async () => {
    const url = (latest = `${location.pathname}?${new URLSearchParams(new FormData(form))}`);
    const response = await fetch(url).catch(() => null);
    const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
    if (url !== latest) return;
    if (!page.querySelector("main")) return document.getElementById("results").replaceChildren(document.body.dataset.lockedOut);
    document.getElementById("results").replaceChildren(...(page.getElementById("results") ?? page.querySelector("main")).childNodes);
    history.replaceState(null, "", url);
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, 140);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    refresh();
  });
}

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A form is sent once, and the page that follows takes up where this one was.
let sending = false;
addEventListener("pageshow", () => (sending = false));
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (sending) return event.preventDefault();
  sending = true;
  const cards = [...document.querySelectorAll("[data-candidate]")];
  const edited = cards.filter((card) => card !== event.target && card.elements.content.value !== card.elements.content.defaultValue);
  const edits = Object.fromEntries(edited.map((card) => [card.dataset.candidate, card.elements.content.value]));
  if (cards.length || event.target.closest("[data-keeps-place]")) {
    sessionStorage.place = JSON.stringify({ path: location.pathname, scroll: scrollY, focus: cards.indexOf(event.target), edits });
  }
});
const place = JSON.parse(sessionStorage.place ?? "{}");
if (place.path === location.pathname) {
  sessionStorage.removeItem("place");
  const cards = [...document.querySelectorAll("[data-candidate]")];
  for (const card of cards) card.elements.content.value = place.edits[card.dataset.candidate] ?? card.elements.content.value;
  scrollTo(0, place.scroll);
  cards[0]?.removeAttribute("autofocus");
  cards[Math.min(place.focus, cards.length - 1)]?.focus();
}

// By the key's place, so that they also work with a Thai layout switched on.
document.addEventListener("keydown", (event) => {
  const card = document.activeElement.closest("[data-candidate]");
  if (event.key === "Escape") card?.focus();
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const cards = [...document.querySelectorAll("[data-candidate]")];
  const action = {
    Slash: () => document.querySelector("[type=search]")?.focus(),
    KeyJ: () => cards[cards.indexOf(card) + 1]?.focus(),
    KeyK: () => cards[cards.indexOf(card) - 1]?.focus(),
    KeyE: () => card?.querySelector("textarea").focus(),
    KeyA: () => card?.querySelector("[value=approve]").click(),
    KeyR: () => card?.querySelector("[value=reject]").click(),
  }[event.code];
  if (action) {
    event.preventDefault();
    action();
  }
});
