# Needs Python 3.11 or later, make and a POSIX shell. On Windows, use `pip install .` in place of it.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
CAN_APT := [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null

# uv is several times quicker, but does not read pip's settings, such as a mirror. So pip has the last word.
install-with = { $(PIP) uv && $(BIN)/uv pip install --quiet --python $(BIN)/python $(2) --editable $(1); } \
	|| $(PIP) --editable $(1)

# The tests' environment is not byte-compiled beforehand, so Python must keep what it compiles as they run.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run test lint suite chromium browser nginx test-firefox check-install pictures

install: .venv/installed

run: install
	$(BIN)/crowdstage demo

test:
	@$(MAKE) --no-print-directory -j 2 lint suite

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Collecting once first compiles what the tests import, which each process would otherwise do for itself.
suite: browser nginx
	$(BIN)/pytest -qq --collect-only >/dev/null || true
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -rfEs -n 3 --dist loadfile --no-loadscope-reorder

# The worker's page in Firefox. It skips unless firefox and geckodriver are on PATH; conda-forge has both.
test-firefox: .venv/installed-dev
	$(PIP) "selenium>=4.35"
	$(BIN)/pytest -q -rfEs tests/in_firefox.py

# Installs a wheel, a git URL and the oldest dependencies allowed, each afresh, and runs them. It takes minutes.
check-install: .venv/installed
	$(BIN)/python -m benchmarks.installs

# Retakes the pictures in docs/ from the product.
pictures: browser
	$(BIN)/python -m benchmarks.pictures

.venv/made:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
	|| { echo "crowdstage needs Python 3.11 or later. Name one: make PYTHON=python3.11" >&2; exit 2; }
	$(PYTHON) -m venv .venv
	@touch $@

.venv/installed: .venv/made pyproject.toml
	@echo "Installing crowdstage into .venv"
	@$(call install-with,.,--compile-bytecode)
	@$(BIN)/python -m compileall -q crowdstage.py dm simulator analysis webchat
	@touch $@

.venv/installed-dev: .venv/made pyproject.toml
	@echo "Installing crowdstage and its tests' tools into .venv"
	@$(call install-with,".[dev]")
	@touch $@

# The pages' tests use the Chromium on PATH; or Debian's, as root; or else Playwright's own.
chromium:
	@command -v chromium >/dev/null || { $(CAN_APT) && apt-get update -qq && DEBIAN_FRONTEND=noninteractive \
	apt-get install -y -qq --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
	chromium chromium-headless-shell >/dev/null; } || true

browser: chromium .venv/installed-dev
	@command -v chromium >/dev/null || $(BIN)/playwright install chromium \
	|| echo "No browser could be installed, so the pages' tests will be skipped. To run them, put chromium on PATH." >&2

# The proxy's test uses the nginx on PATH, or else Debian's, unpacked here so that no service is installed.
nginx: chromium .venv/made
	@command -v nginx >/dev/null || [ -x .venv/usr/sbin/nginx ] || ( command -v apt-get >/dev/null && cd .venv \
	&& { apt-get download -qq nginx || { $(CAN_APT) && apt-get update -qq && apt-get download -qq nginx; }; } 2>/dev/null \
	&& dpkg -x nginx_*.deb . ) \
	|| echo "nginx could not be installed, so the proxy's test will be skipped. To run it, put nginx on PATH." >&2
