PYTHON ?= python3
VENV ?= .venv
JOBS ?= 2
MARKERS ?= not slow
BIN := $(VENV)/bin

.PHONY: install demo test lint

install: $(VENV)/installed

$(VENV)/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/python -m dmn_jax.train --flagfile=experiments/quickstart.flags
	$(BIN)/python -m dmn_jax.ask --checkpoint=runs/quickstart --page=examples/story.txt "Where is the fox?"
	$(BIN)/python -m dmn_jax.ask --page=examples/lighthouse.md --questions=examples/questions.txt \
		|| echo "The lighthouse questions were skipped, for the reason above."

test: install
	$(BIN)/python -m pytest --numprocesses=$(JOBS) --dist=loadfile --no-loadscope-reorder -m "$(MARKERS)"

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
