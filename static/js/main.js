// Every page works without these modules. They add liveness, keys and small comforts.
import "./drafts.js";
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./notify.js";
import "./queue.js";
import "./refresh.js";

document.documentElement.classList.add("scripted");

// The address must be one to reload or share. That of a refused form is not, nor is one that names no project.
const { page } = document.body.dataset;
if (page && page !== location.pathname + location.search) history.replaceState(null, "", page + location.hash);

const current = document.querySelector(".rail nav [aria-current]");
if (current) current.parentElement.scrollLeft = current.offsetLeft - 80;
