// The server gives each time in the campaign's zone. The reader gets their own, and that one on pointing at it.
const TIME = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" };

function showOwnTimes(root) {
  for (const time of root.querySelectorAll("time:not([title])")) {
    time.title = `${time.textContent} in the campaign's zone`;
    time.textContent = new Date(time.dateTime).toLocaleString("en-GB", TIME);
  }
}

// What is typed into a field with `data-keep` outlasts another button, an error and an ended login.
const draftKey = (field) => `${location.pathname} ${field.id}`;

function restoreDrafts(root) {
  for (const field of root.querySelectorAll("[data-keep]")) {
    const draft = sessionStorage.getItem(draftKey(field));
    if (draft === null) continue;
    // The server has it now: it is in the field, or its form was sent and got a message.
    const taken = draft === field.value || (sessionStorage.getItem("sent") === field.form.id && document.querySelector(".message"));
    if (taken) sessionStorage.removeItem(draftKey(field));
    else field.value = draft;
  }
  sessionStorage.removeItem("sent");
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-keep]")) sessionStorage.setItem(draftKey(target), target.value);
  if (target.matches("[data-all]")) for (const box of target.form.querySelectorAll("[name=team]")) box.checked = target.checked;
});
document.addEventListener("submit", ({ target }) => sessionStorage.setItem("sent", target.id));

const parsed = (text) => new DOMParser().parseFromString(text, "text/html");

// While something on the page waits in the queue, fetches the page again and swaps in the part that changes.
async function follow(pause) {
  const shown = document.getElementById("live");
  if (!shown?.hasAttribute("data-waiting")) return;
  await new Promise((resolve) => setTimeout(resolve, pause));
  const editing = () => shown.contains(document.activeElement) && document.activeElement.matches("input");
  if (!document.hidden && !editing()) {
    try {
      const response = await fetch(location.href);
      const fresh = parsed(await response.text()).getElementById("live");
      if (fresh && !editing()) {
        showOwnTimes(fresh);
        if (fresh.textContent !== shown.textContent) shown.replaceChildren(...fresh.childNodes);
        shown.toggleAttribute("data-waiting", fresh.hasAttribute("data-waiting"));
        restoreDrafts(shown);
      }
    } catch {
      // The server may be restarting. The next round tries again.
    }
  }
  follow(Math.min(pause * 1.3, 5000));
}

// Sends the upload itself, to show its progress, and so that a refusal leaves the form as it is.
function sendWithProgress(form, button) {
  const request = new XMLHttpRequest();
  const progress = form.querySelector("progress");
  const fault = document.getElementById("fault");
  const busy = (state) => {
    progress.hidden = !state;
    for (const each of form.querySelectorAll("button")) each.disabled = state;
  };
  const fail = (...content) => {
    busy(false);
    fault.replaceChildren(...content);
    showOwnTimes(fault);
    fault.hidden = false;
    fault.scrollIntoView({ block: "center" });
  };
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.onerror = () => fail("The upload broke off. Send it again; it cannot count twice.");
  request.onload = () => {
    if (request.status === 200 && request.responseURL.includes("/submissions/")) {
      if (button?.name !== "check") for (const field of form.querySelectorAll("[data-keep]")) sessionStorage.removeItem(draftKey(field));
      location.assign(request.responseURL);
      return;
    }
    const reason = parsed(request.responseText).querySelector("#fault");
    fail(...(reason ? reason.childNodes : [`The server answered ${request.status}, and nothing was submitted.`]));
  };
  const data = new FormData(form, button);
  request.open("POST", location.href);
  request.send(data);
  busy(true);
}

const upload = document.getElementById("upload");
upload?.addEventListener("submit", (event) => {
  event.preventDefault();
  sendWithProgress(upload, event.submitter);
});
// A form that the browser kept for Back has its buttons disabled, and the key of the last receipt.
if (upload) addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
for (const name of ["dragenter", "dragleave", "drop"]) {
  document.getElementById("file")?.addEventListener(name, ({ target }) => target.classList.toggle("over", name === "dragenter"));
}

showOwnTimes(document);
restoreDrafts(document);
follow(400);
