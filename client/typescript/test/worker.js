// The TypeScript client's one of the three workers that client/scenarios_test.go describes.

import { NotApplied, Refused, Sluice } from "sluice-client";

const sluice = new Sluice();

async function pay({ signal }) {
  const response = await fetch(process.env.VENDOR_URL, { method: "POST", signal });
  if (response.status === 402) {
    throw new NotApplied("declined");
  }
  return response.text();
}

async function lookup({ signal }) {
  const response = await fetch(process.env.VENDOR_URL, { signal });
  return response.ok ? { applied: true, result: await response.text() } : { applied: false };
}

async function run(task) {
  let request = { key: "pay", action: { name: "invoice.pay", args: { invoice: 7 } } };
  if (task === "alert") {
    await sluice.alert({ name: "VendorSlow" });
    return "sent";
  }
  if (task === "fan-out") {
    await sluice.fanOut("run", [0, 1, 2], (item, { admission }) =>
      sluice.submit({ key: `${item}`, title: "Item", admission }),
    );
    return "submitted";
  }
  if (task === "ask-and-pay") {
    const review = await sluice.ask({ ...request, title: "Pay", editable: true });
    if (!review.approved) {
      return "not approved";
    }
    request = { key: "pay", ...review.forGate };
  }
  return `paid ${await sluice.gate(request, pay, { wait: false, lookup: task === "pay-or-look-up" ? lookup : undefined })}`;
}

try {
  console.log(await run(process.argv[2]));
} catch (error) {
  console.error(error);
  if (error instanceof NotApplied) {
    console.log("not applied");
  } else {
    console.log(error instanceof Refused ? `refused ${error.code}` : "error");
  }
}
