// Press the buttons and show the panels that carry this value.
function select(buttons, panels, value) {
  for (const button of document.querySelectorAll(`[data-${buttons}]`)) {
    button.setAttribute("aria-pressed", button.dataset[buttons] === value);
  }
  for (const panel of document.querySelectorAll(`[data-${panels}]`)) panel.hidden = panel.dataset[panels] !== value;
}

async function copy(button) {
  const sources = [...button.closest("section").querySelectorAll("[data-language]")];
  const source = sources.find((candidate) => !candidate.closest("[hidden]"));
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.pick) select("pick", "language", target.dataset.pick);
  if (target.matches(".copy")) copy(target);
});
