PYTHON ?= python3
BIN := .venv/bin
# Node comes from PyPI, into the environment, and only for the checks.
WITH_NODE := PATH="$(CURDIR)/$(BIN):$(CURDIR)/node_modules/.bin:$$PATH"

ALONE := tests/pipelines tests/training tests/commands
ONE_THREAD := tests/hosting/test_zero_gpu.py

.PHONY: run test test-served test-alone quick lint types

run: .venv/installed
	$(BIN)/python app.py $(FLAGS)

# The tests of a running server leave much of two cores idle, and the others take up just that.
test: node_modules/installed
	$(MAKE) --jobs 2 --keep-going test-served test-alone

test-served:
	$(BIN)/python -m pytest $(addprefix --ignore=,$(ALONE) $(ONE_THREAD)) $(FLAGS)

test-alone:
	OMP_NUM_THREADS=1 nice -n 19 $(BIN)/python -m pytest $(ALONE) $(FLAGS)
	$(BIN)/python -m pytest $(ONE_THREAD) $(FLAGS)

# The tests that need no pretrained model, no server and no browser.
quick: .venv/installed-dev
	$(BIN)/python -m pytest -m quick $(FLAGS)

lint: .venv/installed-dev node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(WITH_NODE) biome ci --error-on-warnings
	$(WITH_NODE) tsc

types: .venv/installed
	$(BIN)/python -m components.page.typescript

.venv/installed: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	touch $@

# The browser tests use a Chromium on the PATH, or else Playwright's own.
.venv/installed-dev: .venv/installed pyproject.toml
	$(BIN)/pip install -e ".[dev]"
	command -v chromium || command -v chromium-browser || command -v google-chrome || $(BIN)/playwright install chromium
	touch $@

node_modules/installed: .venv/installed-dev package.json
	$(WITH_NODE) npm install --no-package-lock --no-audit --no-fund
	touch $@
