# A starter policy for coding agents. What no rule approves waits for a person.
# Applying a policy replaces the whole of it: if the project has one, add these rules to that.
rules:
  - name: read-only-tools
    when: >-
      category == "coding-agent" &&
      action.name in ["Read", "Glob", "Grep", "LS", "NotebookRead", "TodoRead", "TodoWrite"]
    auto_approve: true

  - name: secrets
    when: >-
      category == "coding-agent" &&
      ["file_path", "notebook_path", "path", "glob"].exists(field, field in action.args &&
        string(action.args[field]).matches(r"(?i)(^|[/\\*])\.(env|ssh|aws|gnupg|kube|netrc|npmrc|pypirc)\b|\.(pem|key)$|credentials|^/proc/"))
    quorum: 1
    reason: This path may hold a secret, so a person decides even if it is only read.

  # No command is approved by rule: a shell has too many ways to say the same thing.
  # This one only moves the likeliest harm to the top of the queue.
  - name: destructive-commands
    when: >-
      category == "coding-agent" && action.name == "Bash" &&
      action.args.command.matches(r"\brm\s+-\w*[rRf]|\bgit\s+(push|reset\s+--hard|clean)\b|\b(sudo|mkfs|dd)\b|(?i:\bdrop\s+(table|database)\b)")
    irreversibility: irreversible
    reason: This command may destroy or publish something.
