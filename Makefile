# Each target makes the virtual environment that it needs, and installs no more than that.
PYTHON ?= python3
# The newest Python that every extra supports, and the newest that numba does.
NEWEST_PYTHON ?= python3.14
NUMBAS_NEWEST_PYTHON ?= python3.15
BIN := .venv/bin
SETUP := pyproject.toml constraints.txt

.PHONY: play serve train check test lint page format bench gpu browsers rllib libraries oldest newest first-use

play: .venv/with-gui
	$(BIN)/python play.py $(ARGS)

serve: .venv/with-web
	$(BIN)/fourkind serve $(ARGS)

train: .venv/with-train
	$(BIN)/python train.py $(ARGS)

# The quick round, which leaves out the tests that are marked slow.
check: lint
	$(BIN)/pytest --numprocesses=2 -m "not slow" $(ARGS)

test: lint
	$(BIN)/pytest --numprocesses=2 $(ARGS)

lint: .venv/with-dev page
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --strict fourkind_env agents
	@# The scripts import agents/ by its installed name, which mypy can only follow through a link.
	@mkdir -p .venv/links && ln -sfn ../../agents .venv/links/fourkind_agents
	MYPYPATH=.venv/links $(BIN)/mypy --strict --cache-dir .mypy_cache/scripts \
		play.py train.py benchmarks docs examples

# The browser page's linter and type checker. Nothing else needs Node.
ifneq ($(shell command -v npm),)
page: node_modules/ready
	node_modules/.bin/biome ci
	node_modules/.bin/tsc
else
page:
	@echo "Skipped the page's linter and type checker: npm is not installed."
endif

format: .venv/with-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/with-dev .venv-peers/ready
	$(BIN)/python benchmarks/stepping.py --peers .venv-peers/bin/python $(ARGS)

# Any other benchmark by its name, as in `make bench-interfaces`.
bench-%: .venv/with-dev
	$(BIN)/python benchmarks/$*.py $(ARGS)

# The tests and the benchmark that need an NVIDIA card.
gpu: .venv-gpu/ready
	FOURKIND_DEVICE=cuda .venv-gpu/bin/pytest tests/device $(ARGS)
	XLA_PYTHON_CLIENT_PREALLOCATE=false .venv-gpu/bin/python benchmarks/gpu.py

# The page in Firefox and WebKitGTK. docs/architecture.md says what this needs.
browsers: .venv/with-dev
	FOURKIND_BROWSERS=1 $(BIN)/pytest tests/browsers $(ARGS)

# These three have environments of their own, which are too heavy for `make test`.
rllib: .venv-rllib/ready
	.venv-rllib/bin/pytest tests/libraries/test_rllib.py

libraries: .venv-libraries/ready
	.venv-libraries/bin/pytest tests/libraries/test_minari_and_torchrl.py

# The tests, with every dependency at its lower bound.
oldest: .venv-oldest/ready
	.venv-oldest/bin/pytest --numprocesses=2 $(ARGS)

# The tests, on the newest Python.
newest: .venv-newest/ready
	.venv-newest/bin/pytest --numprocesses=2 $(ARGS)

# A game and every env, which need no torch.
first-use: .venv-first-use/ready
	.venv-first-use/bin/pytest tests/project/test_first_use.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: $(SETUP) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@

node_modules/ready: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	touch $@

.venv-peers/ready: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@

.venv-gpu/ready: $(SETUP)
	$(PYTHON) -m venv .venv-gpu
	.venv-gpu/bin/python -m pip install --quiet --editable ".[train,cuda]" "jax[cuda13]" pgx \
		nvidia-cuda-nvcc-cu12 pytest pytest-timeout hypothesis
	touch $@

.venv-rllib/ready: $(SETUP)
	$(PYTHON) -m venv .venv-rllib
	.venv-rllib/bin/python -m pip install --quiet --constraint constraints.txt \
		--editable ".[train]" "ray[rllib]>=2.61" pytest pytest-timeout hypothesis
	touch $@

.venv-libraries/ready: $(SETUP)
	$(PYTHON) -m venv .venv-libraries
	.venv-libraries/bin/python -m pip install --quiet --constraint constraints.txt \
		--editable . "minari[create,hdf5]" pillow torchrl \
		pytest pytest-timeout hypothesis
	touch $@

# The oldest Starlette's test client needs httpx.
.venv-oldest/ready: $(SETUP)
	$(PYTHON) -m venv .venv-oldest
	grep -oE '[a-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > .venv-oldest/bounds.txt
	.venv-oldest/bin/python -m pip install --quiet --constraint constraints.txt \
		--constraint .venv-oldest/bounds.txt --editable ".[dev]" httpx
	touch $@

.venv-newest/ready: $(SETUP)
	$(NEWEST_PYTHON) -m venv .venv-newest
	.venv-newest/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# PettingZoo is plain Python, but admits a new version late.
.venv-first-use/ready: $(SETUP)
	$(NUMBAS_NEWEST_PYTHON) -m venv .venv-first-use
	.venv-first-use/bin/python -m pip install --quiet --editable . pytest pytest-timeout hypothesis
	.venv-first-use/bin/python -m pip install --quiet --no-deps --ignore-requires-python pettingzoo
	touch $@
