# Every target sets up what it needs. With ROS 2 installed, use colcon instead: see docs/install.md.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT := $(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq --no-install-recommends
# Several of the locked versions need Python 3.11.
LOCK := $(shell $(PYTHON) -c 'import sys; print("-c requirements-lock.txt" * (sys.version_info >= (3, 11)))')

# A sourced ROS would mix its libraries with the wheels'.
unexport PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH _ROS_WHEELS_BOOTSTRAP_COMPLETE
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: demo test lint messages open3d

demo: $(READY)
	$(BIN)/dcc demo

test: open3d
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The ROS wheels lack the messages of TF, detections and MoveIt. Without them their tests skip.
messages: $(READY)
	@(command -v cmake && command -v c++) >/dev/null || ($(APT) cmake g++ python3-dev)
	$(BIN)/python .ci/messages.py

# Open3D links against these, though nothing here opens a window.
open3d: $(READY)
	@$(BIN)/python -c 'import open3d' 2>/dev/null || ($(APT) libusb-1.0-0 libgl1 libegl1 libgomp1 libgfortran5 libidn2-0)

$(READY): $(wildcard requirements*.txt) setup.py
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || ($(APT) python3-venv)
	@# From Python 3.13 on, pip has to compile fpsample.
	@$(PYTHON) -c 'import os, shutil, sys, sysconfig; sys.exit(sys.version_info >= (3, 13) \
		and not (shutil.which("c++") and os.path.exists(sysconfig.get_config_h_filename())))' \
		|| ($(APT) g++ python3-dev)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt $(LOCK)
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
