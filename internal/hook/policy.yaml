# A starter policy for coding agents. It approves reads inside the workspace, and asks a person about what is risky.
# Everything else is left to the agent's own permissions, or to a person if the hook has --unmatched ask or no --agent.
# Applying a policy replaces the whole of it: if the project has one, add these rules to that.
#
# The hook describes each call in `facts`. Any agent can send facts, so a rule that approves also names its tools.
rules:
  - name: read-only-tools
    when: >-
      category == "coding-agent" &&
      action.name in ["Read", "Glob", "Grep", "LS", "NotebookRead", "read_file", "read_many_files", "list_directory",
        "glob", "grep_search", "search_file_content", "view", "grep", "rg", "view_image",
        "Bash", "Shell", "run_shell_command", "bash"] &&
      facts.?read_only.orValue(false) && facts.inside && !facts.secret && !facts.hidden
    auto_approve: true

  - name: notes-to-self
    when: >-
      category == "coding-agent" &&
      action.name in ["TodoRead", "TodoWrite", "update_plan", "write_todos", "update_todo", "report_intent"]
    auto_approve: true

  - name: secrets
    when: >-
      category == "coding-agent" && (facts.?secret.orValue(false) ||
        facts.?commands.orValue([]).exists(c, c.join(" ").matches(
          r"^(env|set|export -p)$|^printenv\b|^gh auth token|^security find-|\$\w*(TOKEN|SECRET|PASSWORD|API_KEY)")))
    quorum: 1
    reason: This may read a secret.

  - name: writes-outside
    when: category == "coding-agent" && facts.?writes_outside.orValue(false)
    quorum: 1
    reason: This may write outside the workspace.

  - name: hook-settings
    when: >-
      category == "coding-agent" && (facts.?settings.orValue(false) ||
        facts.?commands.orValue([]).exists(c, c.join(" ").matches(
          r"^sluice (hook config|policy apply|token|user)|^git config (\S+ )*(--global|--system|\S+\.\S+ \S)")))
    quorum: 1
    individual: true
    reason: This may change the settings of the hook, of the agent or of git.

  - name: hidden-commands
    when: >-
      category == "coding-agent" && (facts.?hidden.orValue(false) ||
        facts.?commands.orValue([]).exists(c,
          c[0].matches(r"^(python[\d.]*|node|deno|bun|perl|ruby|php|[gm]?awk)$") && c.join(" ").matches(
            r"\b(system|exec\w*|spawn\w*|popen|subprocess|child_process|rmtree|rm(dir)?(Sync)?|unlink\w*|remove)\b")))
    quorum: 1
    reason: The hook cannot tell all that this would run.

  - name: root
    when: >-
      category == "coding-agent" &&
      facts.?commands.orValue([]).exists(c, c[0] in ["sudo", "doas", "su", "pkexec", "runuser"])
    irreversibility: irreversible
    quorum: 1
    reason: This command runs as root.

  - name: destructive-commands
    when: >-
      category == "coding-agent" && facts.?commands.orValue([]).exists(c,
        c[0] in ["rm", "shred", "unlink", "truncate", "dd", "wipefs", "fdisk", "dropdb", "rimraf", "shutdown", "reboot"] ||
        c[0].startsWith("mkfs") ||
        c[0] in ["find", "rsync"] && c.exists(word, word.matches(r"^--?del")) ||
        c[0] == "git" && c.join(" ").matches(
          r"^git (clean|filter-|prune|reflog (expire|delete)|stash (drop|clear)|update-ref -d|reset .*--h|rm .*-\w*f|" +
          r"branch .*-\w*[DMf]\b|(checkout|switch)( .*)? (--|\.|-f|--force|--discard\S*)( |$))") ||
        c[0] == "git" && "restore" in c && ("--worktree" in c || !("--staged" in c)) ||
        c[0] in ["docker", "podman", "kubectl", "helm", "terraform", "tofu", "pulumi", "aws", "gcloud", "az", "gh"] &&
          c.exists(word, word.matches(r"^(rmi?|rb|prune|uninstall|destroy|(delete|terminate)(-.*)?)$")) ||
        c[0] in ["psql", "mysql", "mariadb", "sqlite3", "redis-cli", "mongosh"] &&
          c.join(" ").matches(r"(?i)\b(drop|truncate|delete|flush)"))
    irreversibility: irreversible
    quorum: 1
    reason: This command may destroy something.

  - name: publishing-commands
    when: >-
      category == "coding-agent" && facts.?commands.orValue([]).exists(c,
        c[0] in ["ssh", "scp", "sftp", "twine", "git-push"] ||
        c[0] == "git" && c.join(" ").matches(r"^git (push|send-pack|send-email|(subtree|lfs) push)\b") ||
        c[0] in ["npm", "pnpm", "yarn", "bun", "cargo", "gem", "poetry", "uv", "mvn", "gradle", "make", "docker", "podman",
          "kubectl", "helm", "terraform", "tofu", "pulumi", "vercel", "fly", "netlify", "wrangler", "gcloud", "aws"] &&
          c.exists(word, word in ["publish", "unpublish", "push", "--push", "deploy", "apply", "release"]) ||
        c[0] == "gh" && c.exists(word, word.matches(r"^(create|merge|upload|comment|edit|close|-[XfF].*|--method.*)$")) ||
        c[0] in ["curl", "wget"] &&
          c.exists(word, word.matches(r"^(-[a-zA-Z]*[dFT]|-X|--(data|form|upload|json|request|post|method))")))
    irreversibility: irreversible
    quorum: 1
    reason: This command may publish something, or send it elsewhere.
