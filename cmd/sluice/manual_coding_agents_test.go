package main

var _ = onPage("coding-agents", func(r *manualReader) {
	r.replace("paste-the-token-here", "$AGENT_TOKEN")
	r.run("hook config").prints("The hook is in .claude/settings.local.json")
	r.run("hook policy").prints("read-only-tools")
	r.run("policy apply").prints("in force")
	r.run("hook test").prints("as the agent", "A person would be asked")

	wait := r.start("git push")
	r.approve()
	wait().prints(`"permissionDecision": "allow"`, "approved by lee")

	r.save("name: tests", "policy.yaml")
	r.sh("SLUICE_TOKEN=$PERSONAL_TOKEN sluice policy apply policy.yaml")
	r.write("call.json", runTests)
	r.sh("sluice hook --agent claude < call.json").prints("approved by rule tests")
})
