// Every page works without these modules. They add liveness, keys and small comforts.
import "./drafts.js";
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./notify.js";
import "./queue.js";
import "./refresh.js";
import "./select-all.js";
import "./sending.js";

document.documentElement.classList.add("scripted");

// The address must be one to reload or share. That of a refused form is not, nor is one that names no project.
const { page } = document.body.dataset;
if (page && page !== location.pathname + location.search) history.replaceState(null, "", page + location.hash);

// On a phone the rail scrolls sideways. It starts with the person's own work, so it moves only if it hides this page.
const current = document.querySelector(".rail nav [aria-current]");
if (current && current.offsetLeft + current.offsetWidth > current.parentElement.clientWidth) {
  current.parentElement.scrollLeft = current.offsetLeft - 80;
}
