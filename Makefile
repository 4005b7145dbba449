PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test browser nginx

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

# The page's tests use the Chromium on PATH, or else Playwright's own.
browser: .venv/installed-dev
	@command -v chromium >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	|| $(BIN)/playwright install chromium

# The proxy's test uses the nginx on PATH, or else Debian's, unpacked here so that no service is installed.
nginx: .venv/installed-dev
	@command -v nginx >/dev/null || [ -x .venv/usr/sbin/nginx ] || ( \
	cd .venv && { [ "$$(id -u)" != 0 ] || apt-get update -qq; } && apt-get download -qq nginx && dpkg -x nginx_*.deb . \
	) || echo "nginx could not be installed, so its test will be skipped."

test: browser nginx
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q -n 3 --dist loadfile
