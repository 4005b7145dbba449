PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test chromium browser nginx lint suite

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@

run: install
	$(BIN)/crowdstage demo

# The page's tests use the Chromium on PATH, or Debian's, or else Playwright's own.
chromium:
	@command -v chromium >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } || true

browser: .venv/installed-dev chromium
	@command -v chromium >/dev/null || $(BIN)/playwright install chromium

# The proxy's test uses the nginx on PATH, or else Debian's, unpacked here so that no service is installed.
nginx: .venv/installed-dev chromium
	@command -v nginx >/dev/null || [ -x .venv/usr/sbin/nginx ] || ( \
	cd .venv && { [ "$$(id -u)" != 0 ] || apt-get update -qq; } && apt-get download -qq nginx && dpkg -x nginx_*.deb . \
	) || echo "nginx could not be installed, so its test will be skipped."

test:
	@$(MAKE) --no-print-directory --jobs 2 lint suite

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

suite: browser nginx
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 3 --dist loadfile --no-loadscope-reorder
