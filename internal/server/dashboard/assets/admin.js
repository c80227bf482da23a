// Lets the holder of the admin key change a bandit. A button opens a dialog,
// and only confirming that sends anything.

// How a field's text becomes JSON, by its data-as. Empty text unsets a setting.
const readers = {
  text: (text) => text || null,
  percent: (text) => Number((text / 100).toPrecision(12)),
  time: (text) => new Date(text).toISOString(),
  json(text) {
    try {
      return JSON.parse(text);
    } catch {
      return text.trim();
    }
  },
};

function valuesOf(form) {
  const fields = [...form.querySelectorAll("[name]")];
  return Object.fromEntries(fields.map((field) => [field.name, readers[field.dataset.as ?? "text"](field.value)]));
}

// refusalOf sends a form, and returns why it failed or "".
async function refusalOf(form, call) {
  try {
    const response = await call(form.dataset.path, {
      method: form.dataset.method,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(valuesOf(form)),
    });
    return response.ok ? "" : `The server says: ${(await response.json()).detail}.`;
  } catch {
    return "The server did not answer, so the change may or may not have been made.";
  }
}

// administer serves the dialogs within view. call is fetch with the key, and
// changed gets the name of a bandit that was created, if one was.
export function administer(view, call, changed) {
  view.addEventListener("click", ({ target }) => {
    if ("closes" in target.dataset) target.closest("dialog").close();
    if (!target.dataset.opens) return;
    const dialog = document.getElementById(target.dataset.opens);
    dialog.querySelector("form").reset();
    dialog.querySelector(".refusal").textContent = "";
    dialog.showModal();
  });

  view.addEventListener("submit", async (event) => {
    event.preventDefault();
    const form = event.target;
    const confirm = form.querySelector(".primary");
    confirm.disabled = true;
    const refusal = await refusalOf(form, call);
    confirm.disabled = false;
    form.querySelector(".refusal").textContent = refusal;
    if (refusal) return;
    form.closest("dialog").close();
    changed(valuesOf(form).name);
  });
}
