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
      return text;
    }
  },
};

// opened has each field's text as of the opening of its dialog.
const opened = new WeakMap();

const fieldsOf = (form) => [...form.querySelectorAll("[name]")];

// valuesOf leaves out of a patch the fields that were not changed.
function valuesOf(form) {
  const sent = (field) => form.dataset.method !== "PATCH" || field.type === "hidden" || field.value !== opened.get(field);
  const read = (field) => [field.name, readers[field.dataset.as ?? "text"](field.value.trim())];
  return Object.fromEntries(fieldsOf(form).filter(sent).map(read));
}

// followAim takes back the default of 0 once the aim is a cost, where it would
// make a failure the best outcome.
function followAim(form) {
  const { minimize: aim, default_reward: fallback } = form.elements;
  if (!aim || aim.value === opened.get(aim)) return;
  opened.set(aim, aim.value);
  if (aim.value === "true" && fallback.value === fallback.defaultValue) fallback.value = "";
}

// inFormsWords gives a refusal with the form's label for a key, and its times in
// the reader's zone. They are rounded up, since each is the earliest that will do.
function inFormsWords(detail, form) {
  const local = (time) =>
    new Date(Math.ceil(Date.parse(time) / 1000) * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
  const label = (key) => form.elements.namedItem(key)?.labels?.[0].firstChild.textContent.trim();
  return detail
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)/g, local)
    .replace(/^\w+(?= is )/, (key) => (label(key) ? `“${label(key)}”` : key));
}

// refusalOf sends a form's values, and returns why that failed or "".
async function refusalOf(form, values, call) {
  try {
    const response = await call(form.dataset.path, {
      method: form.dataset.method,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(values),
    });
    return response.ok ? "" : `The server says: ${inFormsWords((await response.json()).detail, form)}.`;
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
    const form = dialog.querySelector("form");
    form.reset();
    for (const field of fieldsOf(form)) opened.set(field, field.value);
    form.querySelector(".refusal").textContent = "";
    dialog.showModal();
  });

  view.addEventListener("change", ({ target }) => followAim(target.form));

  view.addEventListener("submit", async (event) => {
    event.preventDefault();
    const form = event.target;
    followAim(form); // a browser may fill in a form without telling
    if (!form.reportValidity()) return;
    const values = valuesOf(form);
    const confirm = form.querySelector(".primary");
    confirm.disabled = true;
    const refusal = Object.keys(values).length ? await refusalOf(form, values, call) : "";
    confirm.disabled = false;
    form.querySelector(".refusal").textContent = refusal;
    if (refusal) return;
    form.closest("dialog").close();
    changed(values.name);
  });
}
