# The outside programs that .ci/run uses. Pinned tools are kept in the user's cache folder.
GOLANGCI_LINT=2.12.2
OASDIFF=v1.39.0
APIDIFF=v0.0.0-20261121134650-e1094eeca1b5
AXE_CORE=4.14.1
NODE_PACKAGES="stripe@23.2.0 openai@7.60.0 @anthropic-ai/sdk@1.10.0"
NODE_PACKAGES+=" @modelcontextprotocol/sdk@1.32.2 @modelcontextprotocol/server-filesystem@2026.8.31"
PYTHON_PACKAGES="python=3.12 pip setuptools pytest ruff mypy langchain=1.2.13 langgraph=1.1.3"

tools="${XDG_CACHE_HOME:-$HOME/.cache}/sluice-ci"

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

install_debian_packages() {
  local missing=()
  for package in postgresql pgbouncer chromium-headless-shell prometheus prometheus-alertmanager fonts-inter curl jq; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  if [ ${#missing[@]} -gt 0 ]; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
}

install_apidiff() {
  local folder="$tools/apidiff-$APIDIFF"
  [ -x "$folder/apidiff" ] || GOBIN="$folder" go install "golang.org/x/exp/cmd/apidiff@$APIDIFF"
  export PATH="$folder:$PATH"
}

install_tools() {
  local lint="$tools/golangci-lint-$GOLANGCI_LINT"
  local oasdiff="$tools/oasdiff-$OASDIFF"
  local axe="$tools/axe-$AXE_CORE"
  local clients debian
  clients="$tools/node-$(cksum <<<"$NODE_PACKAGES" | cut -d' ' -f1)"
  python_env="$tools/python-$(cksum <<<"$PYTHON_PACKAGES" | cut -d' ' -f1)"
  install_debian_packages &
  debian=$!
  [ -x "$lint/bin/golangci-lint" ] || micromamba create -q -y -p "$lint" -c conda-forge "golangci-lint=$GOLANGCI_LINT"
  [ -x "$oasdiff/oasdiff" ] || GOBIN="$oasdiff" go install "github.com/oasdiff/oasdiff@$OASDIFF"
  install_apidiff
  [ -d "$axe/node_modules/axe-core" ] || npm install --silent --no-audit --no-fund --prefix "$axe" "axe-core@$AXE_CORE"
  # shellcheck disable=SC2086 # a list of words
  [ -d "$clients/node_modules/stripe" ] || npm install --silent --no-audit --no-fund --prefix "$clients" $NODE_PACKAGES
  # shellcheck disable=SC2086 # a list of words
  [ -x "$python_env/bin/mypy" ] || micromamba create -q -y -p "$python_env" -c conda-forge $PYTHON_PACKAGES
  npm ci --silent --no-audit --no-fund --prefix client/typescript
  wait "$debian"

  export PATH="$lint/bin:$oasdiff:$PATH"
  # The linter's cache names files by their full paths, and its exclusions fail on a path of a checkout that is gone.
  # So each checkout has a cache of its own.
  export GOLANGCI_LINT_CACHE="$tools/lint-cache-$(cksum <<<"$PWD" | cut -d' ' -f1)"
  export SLUICE_TEST_AXE="$axe/node_modules/axe-core/axe.min.js"
  export SLUICE_TEST_NODE_MODULES="$clients/node_modules"
  export SLUICE_TEST_PYTHON="$python_env/bin/python"
}

# PostgreSQL refuses to run as root.
as_postgres() { if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi; }

start_postgres() {
  local port
  port=$("$SLUICE_TEST_PYTHON" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  postgres_dir=$(as_postgres mktemp -d /tmp/sluice-postgres.XXXXXX)
  trap 'as_postgres "$postgres_bin/pg_ctl" -s -D "$postgres_dir" -m immediate stop; rm -rf "$postgres_dir"' EXIT
  as_postgres "$postgres_bin/initdb" -A trust -U postgres -E UTF8 --no-locale --no-sync -D "$postgres_dir" >/dev/null
  # This server is never crashed, so it need not sync. The tests that crash one start their own.
  local options="-p $port -k $postgres_dir -c listen_addresses=127.0.0.1 -c fsync=off"
  options+=" -c max_connections=400 -c max_locks_per_transaction=512"
  as_postgres "$postgres_bin/pg_ctl" -s -D "$postgres_dir" -l "$postgres_dir/log" -o "$options" start
  export SLUICE_TEST_POSTGRES="postgres://postgres@127.0.0.1:$port/postgres"
}

check_python() {
  "$python_env/bin/ruff" check client/python docs/examples
  "$python_env/bin/ruff" format --check client/python
  "$python_env/bin/mypy" --config-file client/python/pyproject.toml client/python/src docs/examples/lab
}

# The client's dist is committed, so that its folder installs with no build step.
check_typescript() {
  local built
  built=$(mktemp -d)
  (cd client/typescript && npx eslint --max-warnings 0 && npx tsc --outDir "$built")
  diff -r "$built" client/typescript/dist || { echo "Run npm run build in client/typescript"; exit 1; }
  rm -r "$built"
}
