// Every page works without these modules. They add liveness, keys and small comforts.
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./notify.js";
import "./queue.js";
import "./refresh.js";

document.documentElement.classList.add("scripted");

// After a refused form the address is that of the POST, which cannot be reloaded or shared.
const { page } = document.body.dataset;
if (page && page !== location.pathname + location.search) history.replaceState(null, "", page);

const current = document.querySelector(".rail nav [aria-current]");
if (current) current.parentElement.scrollLeft = current.offsetLeft - 80;
