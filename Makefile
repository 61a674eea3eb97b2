PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

LEARNING := tests/pipelines/test_finetune.py tests/pipelines/test_teach.py tests/training tests/commands
ZERO_GPU := tests/hosting/test_zero_gpu.py
# Linux would let even the nicest process keep a core, and leave the server's two threads to share the other.
WHEN_IDLE := $(if $(shell command -v chrt),chrt --idle 0,nice -n 19)

.PHONY: run test test-served test-learning test-pipelines test-zero-gpu quick lint types

run: .venv/installed
	$(BIN)/python app.py $(FLAGS)

# The tests of a running server leave much of two cores idle, and the others take up just that.
test: .venv/installed-dev node_modules/installed
	$(MAKE) --jobs 2 --keep-going test-served test-learning test-pipelines test-zero-gpu

test-served:
	$(BIN)/python -m pytest $(addprefix --ignore=,tests/pipelines $(LEARNING) $(ZERO_GPU)) $(FLAGS)

test-learning:
	OMP_NUM_THREADS=1 $(WHEN_IDLE) $(BIN)/python -m pytest $(LEARNING) $(FLAGS)

test-pipelines:
	OMP_NUM_THREADS=1 $(WHEN_IDLE) $(BIN)/python -m pytest tests/pipelines $(addprefix --ignore=,$(LEARNING)) $(FLAGS)

test-zero-gpu:
	$(BIN)/python -m pytest $(ZERO_GPU) $(FLAGS)

# The tests that need no pretrained model, no server and no browser.
quick: .venv/installed-dev
	$(BIN)/python -m pytest -m quick $(FLAGS)

lint: .venv/installed-dev node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx biome ci --error-on-warnings
	npx tsc

types: .venv/installed
	$(BIN)/python -m components.page.typescript

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/installed: .venv/pyvenv.cfg requirements.txt
	$(BIN)/pip install -r requirements.txt
	touch $@

# The browser tests use a Chromium on the PATH, or else Playwright's own.
.venv/installed-dev: .venv/installed pyproject.toml
	$(BIN)/pip install -e ".[dev]"
	command -v chromium || command -v chromium-browser || command -v google-chrome || $(BIN)/playwright install chromium
	touch $@

node_modules/installed: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@
