# Each target makes the virtual environment that it needs, and installs no more than that.
PYTHON ?= python3
BIN := .venv/bin
SETUP := pyproject.toml constraints.txt

.PHONY: play train test format bench rllib

play: .venv/with-gui
	$(BIN)/python play.py $(ARGS)

train: .venv/with-train
	$(BIN)/python train.py $(ARGS)

test: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict fourkind_env agents
	@# The scripts import agents/ by its installed name, which mypy can only follow through a link.
	@mkdir -p .venv/links && ln -sfn ../../agents .venv/links/fourkind_agents
	MYPYPATH=.venv/links $(BIN)/mypy --strict play.py train.py benchmarks docs examples
	$(BIN)/pytest --numprocesses=2 $(ARGS)

format: .venv/with-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/with-dev .venv-peers/ready
	$(BIN)/python benchmarks/run.py --peers .venv-peers/bin/python $(ARGS)

# RLlib pins the oldest Gymnasium that we support, so the environment's tests run there too.
rllib: .venv-rllib/ready
	.venv-rllib/bin/pytest tests/test_rllib.py tests/test_env.py tests/test_vector.py \
		tests/test_rules.py tests/test_hidden_cards.py tests/test_heuristics.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: $(SETUP) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@

.venv-peers/ready: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@

.venv-rllib/ready: $(SETUP)
	$(PYTHON) -m venv .venv-rllib
	.venv-rllib/bin/python -m pip install --quiet --constraint constraints.txt \
		--editable ".[gui]" "ray[rllib]>=2.61" "gymnasium==1.2.2" torch pytest hypothesis
	touch $@
