# `make demo` and `make test` set up whatever is missing, in .venv. See docs/install.md.

VENV ?= .venv
BIN := $(abspath $(VENV))/bin
SHOTS ?= 20

# A sourced ROS 2 must not leak into an environment that has its own.
unexport AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH PYTHONPATH
unexport PYTHONDONTWRITEBYTECODE RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE
export PATH := $(BIN):$(PATH)
export PIP_DISABLE_PIP_VERSION_CHECK := 1

# The checkout's Python and config/ are used in place; these decide what is generated or copied.
INSTALLED := setup.py setup.cfg $(wildcard */nodes/*.py launch/*.py) $(shell find interfaces -type f)

.PHONY: demo test lint setup gazebo test-gazebo lock clean

demo: setup
	@rm -rf build/demo && mkdir -p build/demo
	$(BIN)/eyehand run table-tennis --shots $(SHOTS) --record build/demo/bag
	$(BIN)/eyehand analyze build/demo/bag --out $(CURDIR)/build/demo/report.html

test: setup
	$(BIN)/python -m pytest -m "not gazebo" --numprocesses 2 --dist loadfile $(PYTEST_ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(VENV)/.eyehand

# Gazebo runs in a process of its own, so it needs nothing of .venv's but a place in it.
gazebo: setup $(VENV)/.gazebo

test-gazebo: gazebo
	$(BIN)/python -m pytest -m gazebo --numprocesses 2 $(PYTEST_ARGS)

$(VENV)/.gazebo: requirements/gazebo.txt | $(VENV)/.requirements
	rm -rf $(VENV)/gazebo
	sh requirements/gazebo.sh $(abspath $(VENV))/gazebo
	touch $@

$(VENV)/.requirements: requirements/standalone.txt
	sh requirements/create_venv.sh $(VENV)
	$(BIN)/python -m pip install --quiet --no-deps --requirement $<
	touch $@

$(VENV)/.eyehand: $(VENV)/.requirements $(INSTALLED)
	@echo "Building the ROS interfaces, which takes about two minutes"
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# After changing setup.cfg, requirements/{build,ros}.txt or .ci/jazzy.in. Needs uv.
COMPILE := uv pip compile --quiet --no-annotate --python-version 3.11 \
	--custom-compile-command "make lock"
lock:
	EYEHAND_INTERFACES=off $(COMPILE) --output-file requirements/standalone.txt \
		--extra standalone --extra test --extra lint setup.py requirements/build.txt
	$(COMPILE) --output-file .ci/jazzy.txt .ci/jazzy.in

clean:
	rm -rf $(VENV) build *.egg-info
