// Keys 0 to 5 press the buttons of the score bar. The bar works without this script too.

// A score opens the next item, so a held key, a double click or a number typed by mistake would
// score item after item unseen. A page therefore takes a score only after this long without one.
const QUIET_MS = 800;

const form = document.getElementById("scoring");
const hint = form.querySelector("[role=status]");
let timer;

function become(state, words) {
  form.dataset.state = state;
  hint.textContent = hint.dataset[words];
}

function waitForQuiet(words) {
  become("waiting", words);
  clearTimeout(timer);
  timer = setTimeout(() => (form.dataset.state = "ready"), QUIET_MS);
}

addEventListener("pageshow", () => waitForQuiet("keys"));

addEventListener("keydown", (event) => {
  if (!/^[0-5]$/.test(event.key) || event.ctrlKey || event.altKey || event.metaKey) return;
  if (!event.repeat) form.querySelector(`button[value="${event.key}"]`).click();
  else if (form.dataset.state !== "sending") waitForQuiet("keys");
});

form.addEventListener("submit", (event) => {
  if (form.dataset.state === "ready") {
    event.submitter.classList.add("chosen");
    become("sending", "sending");
    // The editor may have stopped the page from loading, and must be able to try again.
    timer = setTimeout(() => waitForQuiet("keys"), 15_000);
    return;
  }
  event.preventDefault();
  if (form.dataset.state !== "sending") waitForQuiet("early");
});
