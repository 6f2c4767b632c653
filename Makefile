PYTHON ?= python3
BIN := .venv/bin
DIGITS := examples/digits

.PHONY: demo test benchmark lint format clean

demo: .venv/has-midge
	$(BIN)/midge quantize $(DIGITS)/digits.tflite --calibration $(DIGITS)/calibration.npz \
		--test $(DIGITS)/test.npz -o build/digits_int8.tflite
	$(BIN)/midge inspect build/digits_int8.tflite
	$(BIN)/midge verify build/digits_int8.tflite --board virtual-m4

test: .venv/has-test
	$(BIN)/pytest -q -n auto --dist worksteal

benchmark: .venv/has-test
	$(BIN)/python -m benchmarks $(MODELS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python tools/lint_c.py

format: .venv/has-lint
	$(BIN)/ruff check --fix
	$(BIN)/ruff format
	$(BIN)/python tools/lint_c.py --format

clean:
	rm -rf .venv build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-midge: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
