PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/installed
	$(BIN)/python app.py $(FLAGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest $(FLAGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	touch $@

# The browser tests use a Chromium on the PATH, or else Playwright's own.
.venv/installed-dev: .venv/installed pyproject.toml
	$(BIN)/pip install -e ".[dev]"
	command -v chromium || command -v chromium-browser || command -v google-chrome || $(BIN)/playwright install chromium
	touch $@
