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
        facts.?commands.orValue([]).exists(c,
          c.exists(word, word.contains("$") && word.matches(r"\$\w*(TOKEN|SECRET|PASSWORD|API_KEY)")) ||
          c[0] in ["env", "printenv", "export", "declare", "typeset"] &&
            c.all(word, word == c[0] || word.startsWith("-")) ||
          c == ["set"] ||
          c[0] == "printenv" && c.exists(word, word.matches(r"(?i)token|secret|pass|key|auth|credential|url")) ||
          c[0] == "git" && c.join(" ").startsWith("git credential") ||
          c[0] in ["gh", "gcloud", "aws", "kubectl", "security", "vault", "op"] && c.join(" ").matches(
            r"auth token|-show-token|print-\w+-token|get[ -]secret|^(security find-|vault (kv get|read)|op read)")))
    quorum: 1
    reason: This may read a secret.

  - name: writes-outside
    when: category == "coding-agent" && facts.?writes_outside.orValue(false)
    quorum: 1
    reason: This may write outside the workspace.

  - name: hook-settings
    when: >-
      category == "coding-agent" && (facts.?settings.orValue(false) ||
        facts.?commands.orValue([]).exists(c,
          c[0] == "sluice" && c.join(" ").matches(r"^sluice (-\S+ (\S+ )?)*(hook config|policy apply|token|user)") ||
          c[0] == "git" && "config" in c && c.join(" ").matches(
            r"^git config (\S+ )*((--)?(unset|edit|remove-section|rename-section)|-e|\S+\.\S+ )")))
    quorum: 1
    individual: true
    reason: This may change the settings of the hook, of the agent or of git.

  - name: hidden-commands
    when: >-
      category == "coding-agent" && (facts.?hidden.orValue(false) ||
        facts.?commands.orValue([]).exists(c,
          c[0].matches(r"^(python[\d.]*|node|deno|bun|perl|ruby|php|[gm]?awk)$") && c.join(" ").matches(
            r"""\b((system|exec([lv]\w*|File)?|spawn\w*|popen|rm(dir)?|unlink|remove)(Sync)?\s*[("'$@<]|""" +
            r"(subprocess|child_process|rmtree|rm_rf)\b)")))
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
        c[0] in ["rm", "shred", "unlink", "truncate", "dd", "wipefs", "fdisk", "dropdb", "shutdown", "reboot"] ||
        c[0].startsWith("mkfs") || c[0].startsWith("rimraf") ||
        c[0] == "crontab" && !("-l" in c) ||
        c[0] in ["prisma", "rails", "rake"] && c.exists(word, word in ["reset", "db:drop", "db:reset"]) ||
        c[0] in ["docker", "docker-compose", "podman"] && "down" in c && ("-v" in c || "--volumes" in c) ||
        c[0] in ["find", "rsync"] && c.exists(word, word.matches(r"^--?del")) ||
        c[0] == "git" && size(c) > 1 && (
          c[1] in ["filter-branch", "filter-repo", "prune"] ||
          c[1] == "clean" && !(size(c) == 3 && c[2].matches(r"^(-[dxX]*n[dxX]*|--dry-run)$")) ||
          c[1] in ["reflog", "stash", "update-ref"] &&
            c.exists(word, word in ["expire", "delete", "drop", "clear", "-d"]) ||
          c[1] == "reset" && c.exists(word, word.startsWith("--h")) ||
          c[1] in ["rm", "branch", "worktree", "checkout", "switch"] &&
            c.exists(word, word.matches(r"^(-[a-zA-Z]*[DMf][a-zA-Z]*$|--forc|--discard)")) ||
          c[1] == "checkout" && c.exists(word, word == "--" || word.startsWith(".") || word.endsWith("/") ||
            facts.writes.exists(path, path.endsWith("/" + word))) ||
          c[1] == "restore" && ("--worktree" in c || "-W" in c || !("--staged" in c))) ||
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
        c[0] in ["ssh", "scp", "sftp", "twine", "git-push"] || "twine" in c && "upload" in c ||
        c[0] == "rsync" && c.exists(word, word.matches(r"^[^/-][^/]*:")) ||
        c[0] == "aws" && "s3" in c && c.exists(word, word in ["cp", "mv", "sync"]) ||
        c[0] == "helm" && ("install" in c || "upgrade" in c) ||
        c[0] == "git" && c.join(" ").matches(r"^git (push|send-pack|send-email|(subtree|lfs) push)\b") ||
        c[0] in ["npm", "pnpm", "yarn", "bun", "cargo", "gem", "poetry", "uv", "mvn", "gradle", "make", "docker", "podman",
          "kubectl", "helm", "terraform", "tofu", "pulumi", "vercel", "fly", "netlify", "wrangler", "gcloud", "aws"] &&
          c.exists(word, word in ["publish", "unpublish", "push", "--push", "deploy", "apply", "release"]) ||
        c[0] == "vercel" && "--prod" in c ||
        c[0] == "gh" && (c.join(" ").contains("workflow run") || c.exists(word,
          word in ["create", "merge", "upload", "comment", "edit", "close", "reopen", "review", "set"] ||
          word.matches(r"^(-[XfF]|--(method|field|raw-field|input))"))) ||
        c[0] in ["curl", "wget"] &&
          c.exists(word, word.matches(r"^(-[a-zA-Z]*[dFTX]|--(data|form|upload|json|request|post|method))")))
    irreversibility: irreversible
    quorum: 1
    reason: This command may publish something, or send it elsewhere.
