"""The Python one of the three workers that client/scenarios_test.go describes."""

import os
import sys
import traceback
import urllib.error
import urllib.request

from sluice import NotApplied, Refused, Sluice

sluice = Sluice()
vendor = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call_vendor(method: str) -> str | None:
    try:
        with vendor.open(urllib.request.Request(os.environ["VENDOR_URL"], method=method)) as response:
            return response.read().decode()
    except urllib.error.HTTPError as error:
        if error.code == 402:
            raise NotApplied from error
        return None


def do(task: str) -> str:
    args, fields = {"invoice": 7}, {}
    if task == "alert":
        sluice.alert("VendorSlow")
        return "sent"
    if task == "fan-out":
        sluice.fan_out("run", range(3), lambda item, admission: sluice.submit(str(item), "Item", admission=admission))
        return "submitted"
    if task == "ask-and-pay":
        review = sluice.ask("pay", "Pay", "invoice.pay", args, editable=True)
        if not review:
            return "not approved"
        args, fields = review.args, {"review_id": review.id}
    if task == "pay-or-look-up":
        fields = {"lookup": lambda: call_vendor("GET")}
    return "paid " + sluice.gate("pay", "invoice.pay", args, lambda: call_vendor("POST"), wait=False, **fields)


try:
    print(do(sys.argv[1]))
except NotApplied:
    print("not applied")
except Refused as refusal:
    print("refused", refusal.code)
except Exception:
    traceback.print_exc()
    print("error")
