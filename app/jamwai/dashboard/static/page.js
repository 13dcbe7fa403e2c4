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
    const page = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
    if (url !== latest) return;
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
